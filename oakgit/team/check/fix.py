"""`oak check --fix`: the fixes that need no guess and lose nothing."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from oakgit.errors import OakError
from oakgit.records import edit, read
from oakgit.records.model import LINKS, path_id
from oakgit.store.record_history import deletions
from oakgit.store.store import Store
from oakgit.team.findings import Finding, without_invisible
from oakgit.writes.writing import Outcome, Writer, writing


def apply_fixes(store: Store, findings: list[Finding]) -> Outcome:
    """Fix what can safely be fixed, in one commit."""
    has_dangling = any(each.kind == "dangling" for each in findings)
    gone = deletions(store.repo, "--diff-filter=D") if has_dangling else []
    with writing(store) as writer:
        fixes: dict[str, Callable[[Finding, str], str | None]] = {
            "duplicate_key": _drop_repeated_line,
            "invisible": lambda _, text: without_invisible(text),
            "secret": lambda finding, text: writer.mask_file(finding.path, text),
            "dangling": partial(_relink, writer, {each.before.id.lower() for each in gone if each.before}),
            "duplicate_id": partial(_separate_duplicate, writer),
        }
        for kind, fix in fixes.items():
            for finding in (each for each in findings if each.kind == kind and each.path.startswith("oak/")):
                with suppress(OakError):  # the file has another fault, which a person must fix first
                    if (text := writer.text(finding.path)) is not None:
                        writer.put(finding.path, fix(finding, text))
        return writer.commit("mend", subject="mend what `oak check` found")


def _drop_repeated_line(finding: Finding, text: str) -> str:
    """Only a key that is repeated word for word: between two values, a person must choose."""
    lines = text.split("\n")
    repeated, following = lines[finding.line - 1], "".join(lines[finding.line : finding.line + 1])
    if repeated.rstrip().endswith(":") or following.startswith((" ", "- ")):
        return text
    if repeated in lines[: finding.line - 1]:
        del lines[finding.line - 1]
    return "\n".join(lines)


def _relink(writer: Writer, deleted: set[str], finding: Finding, text: str) -> str:
    """Complete an id that was cut short, or drop a link to a record that history shows was deleted.

    Any other may name a record on a branch that is yet to be merged.
    """
    target = finding.other or ""
    matches = [record.id for record in writer.catalog.find(target) if record.id != finding.id]
    if target.lower() in deleted:
        matches = []
    elif len(matches) != 1 or len(target) < 6:
        return text
    record = read.parse(finding.path, text.encode())
    values: dict[str, object] = {
        link: list(dict.fromkeys([*(id for id in getattr(record, link) if id != target), *matches]))
        for link in LINKS
        if target in getattr(record, link)
    }
    if record.superseded_by == target:
        values["superseded_by"] = next(iter(matches), None)
    return edit.change(finding.path, text, values)


def _separate_duplicate(writer: Writer, finding: Finding, text: str) -> str | None:
    """Delete an exact copy, and give an id of its own to a copy that has since become another record."""
    copy = read.parse(finding.path, text.encode())
    original = writer.catalog.get(copy.id)
    if text == writer.text(original.path):
        return None
    # With the same title they are two versions of one record, and someone must say which is right.
    if copy.title == original.title:
        return text
    return edit.change(finding.path, text, {"id": path_id(finding.path)})
