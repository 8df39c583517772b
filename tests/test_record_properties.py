"""What holds of header edits and anchors whatever the input. Seeded, so that a failure repeats."""

from contextlib import suppress
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from oakgit.errors import FileError
from oakgit.records import edit, read
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record, Transition

PATH = "oak/memories/a.md"

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

AWKWARD = [*"#:-'\"[]{},&*!|>%@`\\?= é😀a1", ": ", " #", "---", "no", "null", "1e3", "~", "<<"]
pieces = st.lists(st.sampled_from([*AWKWARD, *"\n\t\r\x85\u2028\ufeff\xa0\x1b"]), min_size=1, max_size=8)
texts = pieces.map("".join).map(str.strip).filter(bool)
words = st.lists(st.sampled_from(AWKWARD), max_size=4).map(
    lambda parts: " ".join(f"w{''.join(parts)}".split())
)

# The ways in which people write each key.
ENTRIES = [
    ["status: active", "Status:   'active'  # checked", "status:", '"status": Active', "status:\n  active"],
    [
        "tags: [a, b]",
        "tags: a, b",
        "tags:\n  - a # first\n  - b",
        "tags:\n- a",
        "tags: [\n  a,\n  b,\n]",
        "tags: []",
    ],
    ["title: Auth: tokens", 'title: "Fix #12"', "title: >-\n  Folded\n  title", "title: Café 😀"],
    ["context: |\n  one\n\n  two\n", "context: plain\n  continued", "context: ''"],
    ["resolved:\n  by: Ada # who", "resolved: {by: Ada}", "resolved: 2024-01-02", "resolved:"],
    ["files:\n  - a.py\n\n  # between\n  - b.py#c", "files: a.py"],
    ["owner: {team: ops} # untouched"],
    ["# a comment", ""],
]


@st.composite
def files(draw):
    entries = [draw(st.sampled_from(ways)) for ways in draw(st.permutations(ENTRIES)) if draw(st.booleans())]
    header = "---\n" + "".join(f"{entry}\n" for entry in entries) + "---\n" if entries else ""
    text = (
        draw(st.sampled_from(["", "\ufeff", "\n\n"]))
        + header
        + "# Heading\n\nAbove\n\n---\n\nstatus: below\n"
    )
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"])))


changes = st.fixed_dictionaries(
    {},
    optional={
        "status": st.sampled_from(["resolved", "superseded"]),
        "tags": st.lists(words | st.sampled_from("ab"), unique=True, max_size=3).map(tuple),
        "files": st.lists(words | st.just("a.py"), unique=True, max_size=3).map(tuple),
        "context": st.none() | texts,
        "resolved": st.none() | st.builds(Transition, by=words, reason=texts),
        "archived": st.booleans(),
        "title": words,
    },
)


@seeded
@given(files(), changes)
def test_an_edit_changes_those_fields_and_keeps_the_other_bytes(text, values):
    changed = edit.change(PATH, text, values)
    before, after = read.parse(PATH, text.encode()), read.parse(PATH, changed.encode())
    assert replace(after, body="") == replace(before, body="", **values)
    assert changed.endswith(text[text.index("Above") :])
    assert changed.startswith("\ufeff") == text.startswith("\ufeff")
    assert ("ops} # untouched" in changed) == ("ops} # untouched" in text)
    assert {"\r" in changed, "\n" in changed} == {"\r" in text, "\n" in text}
    assert edit.change(PATH, changed, values) == changed


@seeded
@given(words, texts, st.lists(words, unique=True), st.dictionaries(st.sampled_from(["x", "y y", "1"]), texts))
def test_a_new_record_reads_back_as_it_was(title, text, tags, extra):
    record = Record(
        "m-1", PATH, title, f"Body {read.tidy(text)}", tags=tuple(tags), context=text, extra=extra
    )
    assert read.parse(PATH, edit.render(record).encode()) == record


@seeded
@given(files(), texts, st.integers(0, 120))
def test_a_damaged_file_is_edited_rightly_or_refused(text, junk, at):
    damaged = text[:at] + junk + text[at:]
    with suppress(FileError):
        before = read.parse(PATH, damaged.encode())
        changed = edit.change(PATH, damaged, {"status": "resolved"})
        assert read.examine(PATH, changed.encode())[0] == replace(before, status="resolved")


@seeded
@given(st.lists(st.sampled_from([*"ab/.#:-L01*?{},[]\\é", "a b", "**/", "./"]), max_size=10).map("".join))
def test_any_anchor_keeps_its_meaning_when_written(text):
    anchor = Anchor.parse(f"src/{text}".rstrip("/\\"))
    assert Anchor.parse(str(anchor)) == anchor
    assert anchor.matches(anchor.path)
    assert not anchor.lines or anchor.lines[0] <= anchor.lines[1]
