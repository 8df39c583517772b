"""The record format: what a file means, and that an edit touches nothing else."""

import difflib
import itertools
from dataclasses import replace

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from oakgit.errors import FileError
from oakgit.records import edit, merge, read
from oakgit.records.globs import covers
from oakgit.records.markdown import headings
from oakgit.records.model import Record, Transition, new_path
from oakgit.records.titles import one_line, title_and_body

PATH = "oak/memories/note.md"
AT = "2027-01-04T09:12:30Z"
BASE = Record("m-1", PATH, "Refresh races", "Two tabs.\n\nMore.", created=AT, author="Lin Example")
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)

tricky = st.sampled_from(
    [
        "no",
        "On",
        "3.10",
        "1e3",
        "010",
        "12:30",
        "2026-01-02",
        "null",
        "~",
        "a: b",
        "x #1",
        "*.py",
        "@bob",
        "=",
        "<<",
    ]
)
words = (tricky | st.text(st.characters(exclude_categories=["Cs"]), max_size=12)).map(one_line).filter(bool)


def parse(text, path=PATH):
    return read.parse(path, text.encode())


def test_a_bare_file_is_a_record():
    record = parse("Deploys need a second approval.\n", "oak/memories/ops/deploy rules.md")
    assert (record.title, record.type, record.status) == ("deploy rules", "discovery", "active")
    assert record.body == "Deploys need a second approval."
    assert record.id == parse("Other words", record.path).id != parse("").id


@pytest.mark.parametrize(
    ("text", "title", "body"),
    [
        ("# One\n\nText\n", "One", "Text"),
        ("One\n===\nText\n", "One", "Text"),
        ("---\ntitle: Stated\n---\n# Other\nText", "Stated", "# Other\nText"),
        ("```sh\n# a comment\n```\n## Real", "Real", "```sh\n# a comment\n```\n## Real"),
        ("---\nJust a rule\n---\n# After", "After", "---\nJust a rule\n---\n# After"),
        ("# Learn C#\n\n    indented", "Learn C#", "    indented"),
        ("---\ntitle: Auth: fix #12\n---\nA\n\n---\n\nB", "Auth: fix #12", "A\n\n---\n\nB"),
    ],
)
def test_title_and_body(text, title, body):
    assert (parse(text).title, parse(text).body) == (title, body)


@pytest.mark.parametrize("lead", ["", "\ufeff", "\n\n", "\ufeff\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_header_is_found_however_the_file_was_saved(lead, newline):
    text = f"{lead}---\nType: Bug Fix\ntitle: 2026-01-02\ntags: no, 3.10\ndate: 4 Jan 2027\n---\nA\nB\n"
    record = parse(text.replace("\n", newline))
    assert (record.type, record.title, record.tags) == ("bug_fix", "2026-01-02", ("no", "3.10"))
    assert (record.created, record.body) == ("2027-01-04T00:00:00Z", "A\nB")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("---\nid: a\ntags: [x\n---\n", 3, "broken YAML"),
        ("---\nstatus: active\nStatus: resolved\n---\n", 3, "duplicate key"),
        ("---\nid: a\n# Title\n", 1, "never closed"),
        ("---\na: &a [1]\nb: *a\n---\n", 3, "aliases"),
        ("---\na: " + "[" * 30 + "]" * 30 + "\n---\n", 2, "20 levels"),
        ("---\na: " + "x" * 66_000 + "\n---\n", 2, "64 KiB"),
        ("x" * 1_100_000, 1, "1 MiB"),
        ("# T\n\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", 3, "conflict markers"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_broken_file_is_refused_with_its_line(text, line, cause):
    with pytest.raises(FileError, match=cause) as refusal:
        parse(text)
    assert refusal.value.line == line


def test_a_misspelt_status_does_not_pass_for_active():
    record, flaws = read.examine(PATH, b"---\nstatus: resovled\n---\nText")
    assert record.status != "active"
    assert [(flaw.line, "'resolved'" in flaw.cause) for flaw in flaws] == [(2, True)]


@seeded
@given(words, words, words)
def test_what_oak_writes_reads_the_same_everywhere(tag, context, reason):
    tags = read.tags([tag])
    record = replace(
        BASE, tags=tags, context=context, status="resolved", resolved=Transition(AT, reason=reason)
    )
    text = edit.render(record)
    source = text.split("\n---\n")[0]
    assert yaml.safe_load(source) == YAML(typ="safe", pure=True).load(source)
    assert yaml.safe_load(source)["context"] == context
    assert parse(text) == record


@seeded
@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1).filter(one_line)
)
def test_any_text_survives_being_a_record(text):
    title, body = title_and_body(text)
    record = parse(edit.render(replace(BASE, title=title, body=body)))
    assert (record.title, record.body) == (title, body)


HAND_WRITTEN = [
    "# why this is here",
    "",
    "Owner:   'Lin'   # ask first",
    "status: active  # for now",
    'tags: [ "a" ,b ]',
    "files:\n- a.py  # the cause\n- b.py",
    "notes: |\n  keep\n\n  this",
    "nested:\n    deep: {x: 1}",
    "importance: 07",
    "emoji: é😀",
]
CHANGES = {
    "status": "resolved",
    "resolved": Transition(AT, "Ada", reason="Two\nlines"),
    "tags": ("a", "b", "no"),
    "files": ("a.py", "c.py"),
    "archived": True,
    "importance": 9,
}


@seeded
@given(
    st.lists(st.sampled_from(HAND_WRITTEN), unique=True, min_size=3),
    st.sampled_from(list(CHANGES)),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_an_edit_keeps_every_other_byte(lines, key, newline, bom):
    before = bom + ("---\n" + "\n".join(lines) + "\n---\n\nText  \n---\nno final newline").replace(
        "\n", newline
    )
    after = edit.change(PATH, before, {key: CHANGES[key]})
    assert parse(after) == replace(parse(before), **{key: CHANGES[key]})
    difference = difflib.ndiff(before.splitlines(keepends=True), after.splitlines(keepends=True))
    assert all(line[2:].startswith((f"{key}:", "- b.py")) for line in difference if line.startswith("- "))
    assert after.count("#") == before.count("#")
    assert after.count("\n") == after.count(newline)
    if key in ("resolved", "archived"):
        assert edit.change(PATH, after, {key: None}) == before


FIELDS = {
    "status": {"status": "resolved", "resolved": Transition(AT, "Ada")},
    "archived": {"archived": True},
    "type": {"type": "gotcha"},
    "tags": {"tags": ("auth", "jwt")},
    "context": {"context": "In Safari"},
    "files": {"files": ("a.py",), "fingerprints": {"a.py": "f00d"}},
    "importance": {"importance": 8},
    "supersedes": {"supersedes": ("m-0",)},
    "confirms": {"confirms": ("m-2",)},
    "distinct": {"distinct": ("m-3",)},
    "contradicts": {"contradicts": ("m-4",)},
    "confirmed": {"confirmed": Transition(AT, "Ada")},
    "title": {"title": "Another title"},
    "body": {"body": "Other words.\n\nMore."},
}


BACKLOG_FIELDS = {
    "status": {"status": "approved", "moved": Transition(AT, "Ada")},
    "priority": {"priority": "HIGH"},
    "assignee": {"assignee": "Lin"},
    "evidence": {"evidence": ["m-1"]},
} | {name: FIELDS[name] for name in ("archived", "tags", "context", "files", "importance", "confirmed")}
EARLIER_HEADER = f"""---
id: m-1
status: active


type: discovery

created: {AT}
author: Lin Example


importance: 5

session: s
agent: codex
---
# Refresh races

Two tabs.

More.
"""
FULL = replace(BASE, tags=("auth",), context="c", files=("z.py",), session="s", agent="codex")
TASK = replace(BASE, path="oak/backlog/a.md", kind="backlog", type="backlog", status="draft")


@pytest.mark.parametrize(
    ("path", "text", "changes"),
    [
        (PATH, edit.render(BASE), FIELDS),
        (PATH, edit.render(FULL), FIELDS),
        (PATH, edit.render(replace(BASE, created=None, author=None)), FIELDS),
        (PATH, EARLIER_HEADER, FIELDS),
        (TASK.path, edit.render(TASK), BACKLOG_FIELDS),
    ],
    ids=["bare", "full", "undated", "earlier layout", "backlog"],
)
def test_plain_git_merges_changes_to_different_fields(project, path, text, changes):
    project.write("base", text)
    for ours, theirs in itertools.combinations(changes.values(), 2):
        project.write("ours", edit.change(path, text, ours))
        project.write("theirs", edit.change(path, text, theirs))
        merged = parse(project.git("merge-file", "-p", "ours", "base", "theirs"), path)
        assert merged.values == parse(text, path).values | ours | theirs


@pytest.mark.parametrize("record", [BASE, FULL, TASK, Record("m-1", PATH, "Bare")])
def test_a_header_has_no_two_blank_lines_together(record):
    assert "\n\n\n" not in edit.render(record)


def test_merging_by_field_unites_lists_and_takes_the_later_transition():
    base = edit.render(replace(BASE, tags=("a", "b")))
    early, late = Transition(AT), Transition("2027-02-01T00:00:00Z")
    ours = edit.change(
        PATH, base, {"tags": ["a", "x"], "status": "resolved", "resolved": early, "body": "Ours"}
    )
    theirs = edit.change(
        PATH, base, {"tags": ["a", "b", "y"], "status": "superseded", "resolved": late, "body": "No"}
    )
    merged = merge.merge(PATH, base, ours, theirs)
    record = parse(merged.text)
    assert (record.tags, record.status, record.body) == (("a", "x", "y"), "superseded", "Ours")
    assert merged.clashes == ("body",)


@pytest.mark.parametrize("title", ["CON", "a/b\\c:d*e?", "..", "日本語", "x" * 900, "trailing. "])
def test_any_title_gives_a_portable_file_name(title):
    name = new_path("memory", title, "m-7k2qf9xw3d", AT).removeprefix("oak/memories/2027-01/")
    assert len(name) < 80
    assert set(name.removesuffix(".md")) <= set("abcdefghijklmnopqrstuvwxyz0123456789-")


@pytest.mark.parametrize(
    ("pattern", "path", "covered"),
    [
        ("src", "src/a.py", True),
        ("src", "src2/a.py", False),
        ("*.py", "src/a.py", True),
        ("src/*.py", "src/deep/a.py", False),
        ("src/**/*.{js,ts}", "src/a.ts", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("*a" * 40 + "b", "a" * 100, False),
    ],
)
def test_globs(pattern, path, covered):
    assert covers(pattern, path) is covered


def test_a_header_without_spaces_is_reported_and_not_taken_for_text(project):
    project.write("oak/memories/n.md", "---\ntype:gotcha\nstatus:resolved\n---\n# Note\n")
    assert "with the space" in project.run("check", code=1).out
    assert project.json("memories")["results"] == []


def test_a_doubled_fence_or_a_no_break_space_reads_like_the_clean_header():
    clean = "---\ntitle: Cache keys\ntags:\n  - ci\n---\nText.\n"
    for text in (f"---\n{clean}", clean.replace(": ", ":\xa0").replace("  - ", "\xa0\xa0-\xa0")):
        assert read.parse("oak/memories/a.md", text.encode()) == read.parse(
            "oak/memories/a.md", clean.encode()
        )


def test_a_second_header_and_a_code_fence_around_yaml_are_named():
    _, (flaw,) = read.examine("oak/memories/a.md", b"---\nid: a\n---\n---\ntags: [ci]\n---\nText.\n")
    assert (flaw.line, "second header" in flaw.cause) == (4, True)
    with pytest.raises(FileError, match=r"a\.md:2: a code fence"):
        read.parse("oak/memories/a.md", b"---\n```yaml\ntitle: A\n```\n---\nText.\n")


def test_a_fence_on_a_list_items_line_hides_only_its_own_headings():
    text = "10. ```sh\n    # a comment\n    ```\n- ```\n  # another\n  ```\n\n## After\n"
    assert [words for _, _, words in headings(text)] == ["After"]
