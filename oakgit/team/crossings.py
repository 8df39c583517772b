"""Changes that a merge or a rebase put on the wrong record.

When one branch deletes a short record and adds a like one, git takes that for a rename, and carries the other
branch's change across. A change of status, tags or text then conflicts, but one of `importance` may not.
"""

from collections.abc import Iterator

from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.records.model import Record
from oakgit.team.hazards import Finding

_RECENT_COMMITS = "--max-count=200"


def crossings(repo: Repo, records: list[Record]) -> Iterator[Finding]:
    """The records whose latest change was meant for one that has been deleted."""
    commits = history.log(repo, ["HEAD"], _RECENT_COMMITS, "--topo-order", "--full-history", paths=["oak"])
    deleted = [path for commit in commits for path, (_, blob) in commit.blobs.items() if blob is None]
    by_path = {record.path: record for record in records}
    known = {record.id for record in records}
    merged = _renamed_in_merges(repo) if deleted else {}
    seen: set[str] = set()
    for commit in commits:
        named = commit.trailers("Oak-Id")
        # Git carries the change to whichever file it took for the deleted one.
        absent = [id for id in named if id not in known and not any(id in path for path in commit.blobs)]
        replayed = [path for path, blobs in commit.blobs.items() if all(blobs) and absent]
        sources = {path: next((old for old in deleted if absent[0] in old), None) for path in replayed}
        sources |= merged.get(commit.id, {})
        for path, source in sources.items():
            record = by_path.get(path)
            if source and record and path not in seen and _is_other(record, source, named):
                message = f"in {commit.id[:7]}, git gave this a change meant for {source}, which is deleted"
                yield Finding(path, 1, "crossed", f"{message}; put it right", "warning", record.id)
        seen |= {*commit.blobs, *sources}


def _is_other(record: Record, source: str, named: list[str]) -> bool:
    """oak ends a file's name with its id, which tells two records from one that a person has renamed."""
    return record.id in record.path and record.id not in source and record.id not in named


def _renamed_in_merges(repo: Repo) -> dict[str, dict[str, str]]:
    """By merge commit, each file that one side changed under another name, and that name."""
    log = ("log", _RECENT_COMMITS, "--merges", "--no-show-signature", "--format=%H", "--full-history")
    combined = ("-c", "--combined-all-paths", "--find-renames", "--name-status")
    found: dict[str, dict[str, str]] = {}
    for line in filter(None, repo.git(*log, *combined, "HEAD", "--", "oak").split("\n")):
        first, *paths = line.split("\t")
        if not paths:
            renamed = found[first] = {}
        elif first in ("MR", "RM"):
            renamed[paths[-1]] = paths[first.index("R")]
    return found
