"""`oak merge` as a git merge driver, in one clone's own configuration."""

import json
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from oakgit import plainyaml
from oakgit.git import config
from oakgit.git.repo import Repo
from oakgit.records.model import FOLDERS
from oakgit.store.store import Store
from oakgit.team import proposal_log
from oakgit.team.merge.merging import mistaken_rename
from oakgit.team.merge.three_way import Sides, align

_ATTRIBUTE = " merge=oak"


@dataclass(frozen=True)
class Driver:
    installed: bool


def install_driver(store: Store, *, remove: bool = False) -> Driver:
    """Have git merge records as `oak merge` does, in this clone only. `remove` undoes that."""
    repo = store.repo
    if remove:
        _write_attributes(repo, [line for line in _attributes(repo) if not line.endswith(_ATTRIBUTE)])
        config.remove_section(repo, "merge.oak")
    else:
        _install(repo, [f"/{folder}/**/*.md" for folder in FOLDERS.values()])
    return Driver(not remove)


def use_for(repo: Repo, paths: Sequence[str]) -> None:
    """Have git use the driver for these files."""
    if paths:
        _install(repo, ["/" + re.sub(r"[][*?\\]", r"\\\g<0>", path) for path in paths])


def drive(base: str, ours: str, theirs: str, path: str) -> list[str]:
    """Rewrite git's three temporary files so that they differ only where a person must choose."""
    repo, names = Repo.find("."), (base, ours, theirs)
    old, mine, other = (plainyaml.decode(path, Path(name).read_bytes()) for name in names)
    if old and (mistake := mistaken_rename(path, old, mine, other)):
        text, clean, notes = mistake
        # With no base the two conflict, as a deletion and a change should.
        sides = Sides(text, text, text) if clean else Sides(None, mine, other)
        notes = notes if clean else ["git took one record for another; run `oak merge`"]
    else:
        sides, notes = align(
            repo, path, proposal_log.with_true_base(repo, path, Sides(old or None, mine, other))
        )
    for name, side in zip(names, sides, strict=True):
        Path(name).write_bytes((side or "").encode())
    return notes


def _install(repo: Repo, patterns: list[str]) -> None:
    # oak only aligns the three files, and git merges them. If oak is uninstalled, git still merges as usual.
    oak = f"{shlex.quote(sys.executable).replace('%', '%%')} -P -m oakgit merge --driver %O %A %B %P"
    plain = "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B"
    config.put(repo, "merge.oak.name", "oakgit records, field by field")
    config.put(repo, "merge.oak.driver", f"{oak}; {plain}")
    lines = _attributes(repo)
    wanted = {json.dumps(pattern, ensure_ascii=False) + _ATTRIBUTE for pattern in patterns}
    _write_attributes(repo, lines + sorted(wanted - set(lines)))


def _attributes(repo: Repo) -> list[str]:
    return config.read_info(repo, "attributes").splitlines()


def _write_attributes(repo: Repo, lines: list[str]) -> None:
    config.write_info(repo, "attributes", "".join(f"{line}\n" for line in lines))
