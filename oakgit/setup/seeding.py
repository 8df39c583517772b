"""What a repository already knows, as candidates for its first memories."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path, PurePosixPath

from oakgit.code.checkout import Checkout
from oakgit.code.selection import fit_to_show, role, skipped_by_content, skipped_by_name
from oakgit.learnings.inbox.gathering import add
from oakgit.mining.lookup import History, PastChange, definition_around, once_each
from oakgit.mining.reading import read_history
from oakgit.parsing import local_day
from oakgit.prose import shorten
from oakgit.records.anchors import Anchor
from oakgit.records.masking import masked
from oakgit.records.model import Record, new_id
from oakgit.store.store import Store
from oakgit.transfer.batch import ImportBatch
from oakgit.transfer.inputs import InputFile
from oakgit.transfer.markdown import rules

_MOST_OF_A_KIND = 8
_MOST_FILES = 25
_MOST_FIXES_QUOTED = 4
_EXAMPLES = 3
_FULL_REASON = 100
_FEWEST_WORDS, _MOST_WORDS = 10, 120
_LONGEST_TITLE = 100
_MARKERS = ("WARNING", "IMPORTANT", "CAUTION", "HACK", "NEVER", "DO NOT", "Do not", "Don't", "Never")
_COMMENT = r"\s*(?:#+|//|/?\*+|--)(?:\s+|$)"
"""Not `///`, which documents an interface: "Never use memory maps" there describes an option."""
_RULE = re.compile(r"(?i)\b(?:must|never|always|do not|don't)\b")


@dataclass(frozen=True)
class Seeded:
    examples: tuple[PastChange, ...]
    """A few things that history tells about today's code."""
    history_read: bool
    """False while older commits are still being read in the background."""
    offered: dict[str, int]
    """How many new proposals went to the inbox, by what they are."""


def seed(store: Store) -> Seeded:
    """Offer the best few of each kind to the inbox. What was offered before is not offered again."""
    checkout = Checkout(store.repo)
    history = read_history(store, wait=False)
    past = sorted(_past_changes(history, checkout), key=lambda each: each.at, reverse=True)
    kinds = {
        "revert": _reverts(past),
        "repeated fix": _repeated_fixes(past, checkout),
        "warning comment": _warnings(checkout),
        "rule": _rules(checkout),
    }
    offered = {
        kind: add(store, [masked(each) for each in islice(found, _MOST_OF_A_KIND)], source="seed")
        for kind, found in kinds.items()
    }
    declared = {each["facts"]["commit"] for each in history.commits if each["is_declared_fix"]}
    examples = sorted(
        past,
        key=lambda each: (len(each.reason) >= _FULL_REASON, each.kind == "revert", each.commit in declared),
        reverse=True,
    )
    return Seeded(
        tuple(examples[:_EXAMPLES]),
        history.complete,
        {kind: count for kind, count in offered.items() if count},
    )


def _past_changes(history: History, checkout: Checkout) -> list[PastChange]:
    """Those in the files with the most reverts and fixes, since parsing all of a large project is slow."""
    tracked = {PurePosixPath(path).name: path for path in checkout.indexed}  # for files that have moved
    weights: Counter[str] = Counter()
    for mined in history.commits:
        for path in {hunk["path"] for hunk in mined["hunks"] if hunk["weight"]}:
            if now := path if checkout.signature(path) else tracked.get(PurePosixPath(path).name):
                weights[now] += 5 if mined["facts"]["kind"] == "revert" else 1
    paths = sorted(weights, key=lambda path: (-weights[path], path))[:_MOST_FILES]
    return once_each(each for path in paths for each in history.behind(Anchor(path)))


def _candidate(key: str, title: str, body: str, anchors: list[str], type: str = "gotcha") -> Record:
    title = shorten(title, _LONGEST_TITLE)
    return Record(new_id("inbox", key), "", title, body, type=type, files=tuple(anchors))


def _reverts(past: list[PastChange]) -> Iterator[Record]:
    for each in past:
        if each.kind == "revert":
            body = f"{each.reason}\n\nFrom commit {each.short_id}, {local_day(each.at)}."
            yield _candidate(each.commit, each.subject, body, [each.anchor])


def _repeated_fixes(past: list[PastChange], checkout: Checkout) -> Iterator[Record]:
    """Only of functions, since a table changes with every entry that it gains."""
    by_symbol = defaultdict(list)
    for each in past:
        around = (source := checkout.source(each.path)) and definition_around(source, each.lines)
        if each.kind == "fix" and around and around.kind == "function":
            by_symbol[each.anchor].append(each)
    for anchor, fixes in sorted(by_symbol.items(), key=lambda item: -len(item[1])):
        if len(fixes) > 1:
            quoted = [f"- {each.text} (commit {each.short_id})" for each in fixes[:_MOST_FIXES_QUOTED]]
            title = f"{fixes[0].symbol} has needed {len(fixes)} fixes"
            yield _candidate(anchor, title, "\n".join(quoted), [anchor])


def _warnings(checkout: Checkout) -> Iterator[Record]:
    """Comments that open with a warning and go on to explain it, one from each file. Capitals come first."""
    opening = re.compile(rf"{_COMMENT}({'|'.join(_MARKERS)})\b")
    marked = [(line, found[1]) for line in checkout.grep(_MARKERS) if (found := opening.match(line.text))]
    seen: set[str] = set()
    for (path, number, _), marker in sorted(marked, key=lambda pair: _MARKERS.index(pair[1])):
        if path in seen or role(path) != "source" or skipped_by_name(path):
            continue
        source = fit_to_show(checkout, path)
        if source is None or source.language is None or skipped_by_content(source):
            continue
        block = _comment(source.lines[number - 1 :])
        text = " ".join(" ".join(block).split())
        # "Do not" also opens comments that only describe the next line, and those are short.
        fewest = _FEWEST_WORDS if marker.isupper() else 2 * _FEWEST_WORDS
        if text in seen or not fewest <= len(text.split()) <= _MOST_WORDS:
            continue
        seen |= {path, text}
        around, lines = source.definition_at(number), (number, number + len(block) - 1)
        anchor = Anchor(path, around.symbol) if around else Anchor(path, lines=lines)
        yield _candidate(text, text, f"{text}\n\nFrom a comment in {path}.", [str(anchor)])


def _comment(lines: list[str]) -> list[str]:
    """The lines of the comment that these lines start with, without its marks."""
    if lines[0].lstrip().startswith(("/*", "*")):
        block = "\n".join(lines).partition("*/")[0].rstrip().split("\n")
    else:
        block = list(takewhile(lambda line: re.match(_COMMENT, line), lines))
    return [re.sub(f"^{_COMMENT}", "", line) for line in block]


def _rules(checkout: Checkout) -> Iterator[Record]:
    """Paragraphs and list items of AGENTS.md and similar files that state a rule.

    Those that name a file come first.
    """
    root, tracked = checkout.repo.root, set(checkout.indexed)
    texts = [path for path in checkout.indexed if role(path) != "test" and not skipped_by_name(path)]
    offered = (
        InputFile(Path(root, path), path, path) for path in texts if path.endswith(("md", "mdc", "rules"))
    )
    batch = ImportBatch()
    rules.read((file for file in rules.claims(list(offered)) if checkout.source(file.name, 0)), batch)
    found: dict[str, tuple[list[str], str]] = {}
    for item in batch.inbox:
        path = item.place.rpartition(":")[0]
        prose = re.sub(r"(?ms)^\s*```.*?^\s*```|<!--.*?-->|^\s*[|#].*?$", "", item.record.body)
        for part in re.split(r"(?m)\n\s*\n|^(?:[-*]|\d+\.) ", prose):
            text = " ".join(part.replace("**", "").split())
            if _RULE.search(text) and len(text.split()) <= _MOST_WORDS and not text.endswith(":"):
                named = [name for name in dict.fromkeys(re.findall(r"`([^`\s]+)`", text)) if name in tracked]
                found.setdefault(text, (named or list(item.record.files), path))
    for text, (anchors, path) in sorted(found.items(), key=lambda item: not item[1][0]):
        yield _candidate(text, text, f"{text}\n\nFrom {path}.", anchors or [path], "decision")
