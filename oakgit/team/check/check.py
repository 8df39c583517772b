"""Finding what is wrong with the files under oak/. It needs no model and no network."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter

from oakgit import files, plainyaml, settings
from oakgit.errors import Flaw, OakError
from oakgit.evidence.locations import GONE, locations
from oakgit.evidence.references import LIVE_MEMORIES, anchor_references_in
from oakgit.git import worktree
from oakgit.git.repo import Repo
from oakgit.learnings.enforcement import unrecorded
from oakgit.records import read
from oakgit.records.model import LINKS, Record, is_shared
from oakgit.store.filters import EVERYTHING
from oakgit.store.store import Store
from oakgit.team.check.fix import apply_fixes
from oakgit.team.check.misapplied_edits import misapplied_edits
from oakgit.team.findings import Finding, check_file, line_at, scan_files
from oakgit.transfer.batch import ORIGIN
from oakgit.writes.messages import masked_line


@dataclass(frozen=True)
class Checked:
    ok: bool
    records: int
    problems: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    fixed: tuple[Finding, ...] = ()
    commit: str | None = None
    """The commit of the fixes. None while they wait."""


def check(store: Store, *, strict: bool = False, fix: bool = False, staged: bool = False) -> Checked:
    """Check every record. `strict` turns warnings into errors, and `fix` first fixes what it safely can.

    `staged` is for a commit hook: it reads each file as it is staged, and applies the team's `enforcement`.
    """
    found, fixed, commit = _findings(store), [], None
    if fix and found:
        commit = apply_fixes(store, found).commit
        before, found = found, _findings(store)
        left = {(each.path, each.kind, each.message) for each in found}
        fixed = [each for each in before if (each.path, each.kind, each.message) not in left]
    if staged:
        found = _as_staged(store.repo, found)
        if message := unrecorded(store):
            found.append(Finding(settings.PATH, 1, "unrecorded", message))
    if strict:
        found = [replace(each, severity="error") for each in found]
    problems = tuple(each for each in found if each.severity == "error")
    warnings = tuple(each for each in found if each.severity != "error")
    return Checked(not problems, store.catalog().count(EVERYTHING), problems, warnings, tuple(fixed), commit)


def _findings(store: Store) -> list[Finding]:
    catalog, root = store.catalog(exact=True), store.repo.root
    found = []
    for error in filter(None, [store.settings.problem, *catalog.problems()]):
        kind = Flaw.BROKEN if error.kind is Flaw.TOO_LARGE else error.kind
        line = _line(root, error.path, r"^id *:") if kind is Flaw.DUPLICATE_ID else error.line
        severity = "error" if is_shared(error.path) else "warning"
        found.append(Finding(error.path, line, kind.value, masked_line(error.cause), severity))
    reported = {each.path for each in found}
    broken_texts = "\n".join(_text(root, path) for path in reported if not catalog.find(path))
    found += [each for each in scan_files(store) if each.kind != "symlink" or each.path not in reported]
    records = catalog.with_links_or_unknown_keys()
    known = set(catalog.ids())
    found += [
        *_dangling_links(root, records, known, broken_texts),
        *_cycles(store, records, known),
        *_misspelt_keys(root, records),
    ]
    found += misapplied_edits(store.repo, catalog)
    for ref, location in locations(store, anchor_references_in(catalog, LIVE_MEMORIES)).items():
        if location.state == GONE and ref.fingerprint != GONE:
            line = _line(root, ref.record_path, re.escape(ref.anchor))
            message = masked_line(
                f"{ref.anchor} is gone; resolve the memory, or anchor it anew with `oak edit`"
            )
            found.append(Finding(ref.record_path, line, "dead_anchor", message, "warning", ref.id))
    return sorted(found, key=lambda each: (each.path, each.line, each.message))


def _as_staged(repo: Repo, found: list[Finding]) -> list[Finding]:
    """The findings, but from git's index wherever that differs from the working tree."""
    staged = worktree.staged_versions(repo, "oak", ".md")
    kept = [each for each in found if each.path not in staged]
    return kept + [flaw for path, data in staged.items() if data for flaw in check_file(path, data)]


def _text(root: str, path: str) -> str:
    try:
        return (files.read_inside(root, path, read.MAX_BYTES) or b"").decode(errors="replace")
    except (OakError, OSError):  # which the catalog reports
        return ""


def _line(root: str, path: str, pattern: str) -> int:
    match = re.search(pattern, _text(root, path), re.M | re.I)
    return line_at(match.string, match.start()) if match else 1


def _dangling_links(
    root: str, records: list[Record], known: set[str], broken_texts: str
) -> Iterator[Finding]:
    for record in records:
        links = [(link, id) for link in LINKS for id in getattr(record, link)]
        if record.superseded_by:
            links.append(("superseded_by", record.superseded_by))
        for link, id in links:
            # A link to a broken file is that file's problem.
            if id.lower() not in known and not re.search(rf"(?im)^id *: *\W?{re.escape(id)}\b", broken_texts):
                line = _line(root, record.path, re.escape(id))
                message = masked_line(f"{link}: no record has the id {id}")
                yield Finding(record.path, line, "dangling", message, "error", record.id, id)


def _cycles(store: Store, records: list[Record], known: set[str]) -> Iterator[Finding]:
    for link in ("supersedes", "confirms"):
        graph = {record.id.lower(): {id.lower() for id in getattr(record, link)} for record in records}
        for record in records:
            if link == "supersedes" and (successor := (record.superseded_by or "").lower()) in known:
                graph.setdefault(successor, set()).add(record.id.lower())
        while cycle := _cycle(graph):
            record = store.catalog().get(cycle[0])
            graph[cycle[0]].discard(cycle[1])
            line = _line(store.repo.root, record.path, f"^{link}")
            message = masked_line(f"a cycle: {f' {link} '.join(cycle)}; remove one of these links")
            yield Finding(record.path, line, "cycle", message, "error", record.id)


def _cycle(graph: dict[str, set[str]]) -> list[str]:
    try:
        TopologicalSorter({id: sorted(graph[id]) for id in sorted(graph)}).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def _misspelt_keys(root: str, records: list[Record]) -> Iterator[Finding]:
    """Any key is allowed, but `stauts: resolved` leaves a memory active."""
    # An imported record keeps its foreign keys on purpose.
    records = [record for record in records if ORIGIN not in record.extra]
    keys = {key for record in records for key in record.extra} - {"related"}
    near = {key: get_close_matches(plainyaml.normal(key), read.READERS["memory"], 1, 0.82) for key in keys}
    for record in records:
        for key in record.extra:
            if near.get(key) and near[key] != [plainyaml.normal(key)]:
                line = _line(root, record.path, f"^{re.escape(key)}")
                message = masked_line(f"unknown key {key!r}; did you mean {near[key][0]!r}?")
                yield Finding(record.path, line, "unknown_key", message, "warning", record.id)
