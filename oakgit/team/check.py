"""Finding what is wrong with the files under oak/. It needs no model and no network."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from oakgit import files, plainyaml, settings
from oakgit.errors import OakError
from oakgit.evidence.drift import LIVE_MEMORIES, claims_in
from oakgit.evidence.traces import GONE, traces
from oakgit.git.repo import Repo
from oakgit.importers.fields import ORIGIN
from oakgit.index.filters import EVERYTHING
from oakgit.index.store import Store
from oakgit.knowledge.enforcement import unrecorded
from oakgit.records import read
from oakgit.records.model import LINKS, Record, kind_of
from oakgit.team.changes import shown
from oakgit.team.crossings import crossings
from oakgit.team.hazards import Finding, flaws, hazards, line_at
from oakgit.team.mending import mend

_CAUSES = {"conflict markers": "conflict", "duplicate id": "duplicate_id", "duplicate key": "duplicate_key"}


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
    """Check every record. `strict` makes problems of the warnings, and `fix` first mends what is safe.

    `staged` is for a commit hook: it reads each file as it is staged, and applies the team's `enforcement`.
    """
    found, fixed, commit = _findings(store), [], None
    if fix and found:
        commit = mend(store, found).commit
        before, found = found, _findings(store)
        left = {(each.path, each.kind, each.message) for each in found}
        fixed = [each for each in before if (each.path, each.kind, each.message) not in left]
    if staged:
        found = _as_staged(store.repo, found)
        if lack := unrecorded(store):
            found.append(Finding(settings.PATH, 1, "unrecorded", lack))
    if strict:
        found = [replace(each, severity="error") for each in found]
    problems = tuple(each for each in found if each.severity == "error")
    warnings = tuple(each for each in found if each.severity != "error")
    return Checked(not problems, store.catalog().count(EVERYTHING), problems, warnings, tuple(fixed), commit)


def _findings(store: Store) -> list[Finding]:
    catalog = store.catalog(exact=True)
    records = [record for record in catalog.select(EVERYTHING) if record.kind != "source"]
    texts, links = _texts(store.repo.root)
    reported = {error.path for error in catalog.problems()}
    message = "a symbolic link, which oak doesn't follow"
    found = [Finding(path, 1, "symlink", message, "warning") for path in links if path not in reported]
    for error in catalog.problems():
        kind = next((kind for words, kind in _CAUSES.items() if words in error.cause), "broken")
        line = _line(texts, error.path, r"^id *:") if kind == "duplicate_id" else error.line
        severity = "warning" if kind_of(error.path) == "source" else "error"
        found.append(Finding(error.path, line, kind, shown(error.cause), severity))
    served = {record.path for record in records}
    unread = "\n".join(texts.get(each.path, "") for each in found if each.path not in served)
    found += [hazard for path, text in texts.items() for hazard in hazards(path, text)]
    found += [*_dangling(store, records, texts, unread), *_cycles(records, texts), *_slips(records, texts)]
    found += crossings(store.repo, records)
    for claim, trace in traces(store, claims_in(catalog, LIVE_MEMORIES)).items():
        if trace.state == GONE:
            line = _line(texts, claim.record_path, re.escape(claim.anchor))
            message = shown(f"{claim.anchor} is gone; resolve the memory, or anchor it anew with `oak edit`")
            found.append(Finding(claim.record_path, line, "dead_anchor", message, "warning", claim.id))
    return sorted(found, key=lambda each: (each.path, each.line, each.message))


def _as_staged(repo: Repo, found: list[Finding]) -> list[Finding]:
    """The findings, but from git's index wherever that differs from the working tree."""
    # For `commit -a` or `commit PATH`, git gives its hooks an index of their own.
    index = {name: value for name, value in os.environ.items() if name == "GIT_INDEX_FILE"}
    listed = repo.git("ls-files", "-z", "--modified", "--others", "--", "oak", env=index)
    differing = set(listed.split("\0"))
    found = [each for each in found if each.path not in differing]
    for path in sorted(path for path in differing if path.lower().endswith(".md")):
        if data := repo.git_bytes("cat-file", "blob", f":0:{path}", ok=(0, 128), env=index):
            found += flaws(path, data)
    return found


def _texts(root: str) -> tuple[dict[str, str], list[str]]:
    """Every markdown file under oak/, reports and the constitution too, and the links that stand for some."""
    texts, links = {}, []
    for folder, folders, names in os.walk(files.inside(root, "oak")):
        prefix = Path(folder).relative_to(root).as_posix()
        for name in (*folders, *names):
            path = f"{prefix}/{name}"
            if os.path.islink(os.path.join(folder, name)):
                links.append(path)
            elif name.lower().endswith(".md"):
                with suppress(OakError, OSError):  # the catalog reports it
                    data = files.read_inside(root, path, read.MAX_BYTES) or b""
                    texts[path] = data.decode(errors="replace")
    return texts, links


def _line(texts: dict[str, str], path: str, pattern: str) -> int:
    match = re.search(pattern, texts.get(path, ""), re.M | re.I)
    return line_at(texts[path], match.start()) if match else 1


def _dangling(store: Store, records: list[Record], texts: dict[str, str], unread: str) -> Iterator[Finding]:
    known = {id.lower() for (id,) in store.catalog().rows("SELECT id FROM records WHERE served")}
    for record in records:
        links = [(link, id) for link in LINKS for id in getattr(record, link)]
        for link, id in links + [("superseded_by", record.superseded_by)] * bool(record.superseded_by):
            # A link to a broken file is that file's problem.
            if id.lower() not in known and not re.search(rf"(?im)^id *: *\W?{re.escape(id)}\b", unread):
                line = _line(texts, record.path, re.escape(id))
                message = shown(f"{link}: no record has the id {id}")
                yield Finding(record.path, line, "dangling", message, "error", record.id, id)


def _cycles(records: list[Record], texts: dict[str, str]) -> Iterator[Finding]:
    by_id = {record.id.lower(): record for record in records}
    for link in ("supersedes", "confirms"):
        graph = {id: {target.lower() for target in getattr(record, link)} for id, record in by_id.items()}
        for id, record in by_id.items():
            if link == "supersedes" and record.superseded_by:
                graph.setdefault(record.superseded_by.lower(), set()).add(id)
        graph = {id: targets for id, targets in graph.items() if targets and id in by_id}
        while cycle := _cycle(graph):
            record = by_id[cycle[0]]
            graph[cycle[0]].discard(cycle[1])
            message = shown(f"a cycle: {f' {link} '.join(cycle)}; remove one of these links")
            yield Finding(
                record.path, _line(texts, record.path, f"^{link}"), "cycle", message, "error", record.id
            )


def _cycle(graph: dict[str, set[str]]) -> list[str]:
    try:
        TopologicalSorter({id: sorted(graph[id]) for id in sorted(graph)}).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def _slips(records: list[Record], texts: dict[str, str]) -> Iterator[Finding]:
    """Any key is allowed, but `stauts: resolved` leaves a memory active."""
    # An imported record keeps its foreign keys on purpose.
    records = [record for record in records if ORIGIN not in record.extra]
    keys = {key for record in records for key in record.extra} - {"related"}
    near = {
        key: get_close_matches(plainyaml.normal(key), read.READERS["plan"].keys() | {"type"}, 1, 0.82)
        for key in keys
    }
    for record in records:
        for key in record.extra:
            if near.get(key) and near[key] != [plainyaml.normal(key)]:
                line = _line(texts, record.path, f"^{re.escape(key)}")
                message = shown(f"unknown key {key!r}; did you mean {near[key][0]!r}?")
                yield Finding(record.path, line, "unknown_key", message, "warning", record.id)
