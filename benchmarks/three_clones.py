"""Three clones write, merge, rebase and squash at random. They must end with the same knowledge.

Usage: python benchmarks/three_clones.py [--writes 1000] [--seed 1]
"""

import argparse
import os
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from oakgit import Oak
from oakgit.records import read
from oakgit.store.filters import EVERYTHING

ACTIONS = {
    "remember": 35,
    "resolve": 18,
    "reopen": 10,
    "tag": 15,
    "supersede": 6,
    "archive": 6,
    "edit": 6,
    "delete": 4,
    "weigh": 4,
    "retype": 4,
    "anchor": 4,
}
WRITES_PER_SHARE = 5
RECENT = 25
"""Changes go to the newest records, as they do in a team, which is what makes clones collide."""


def git(root, *arguments, check=True):
    environment = os.environ | {"GIT_EDITOR": "true"}
    return subprocess.run(
        ["git", "-C", root, *arguments], capture_output=True, text=True, check=check, env=environment
    )


def changed_fields(old, new):
    names = {name for name, value in vars(new).items() if value != getattr(old, name)}
    return {"status" if name in ("resolved", "reopened", "superseded_by") else name for name in names}


class Simulation:
    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.counts = Counter()
        self.needless = []
        self.ids = []
        self.deleted = set()
        self.tags = {}
        self.texts = {}
        self.moves = {}
        """By id, the stamp and status of each transition."""
        remote = str(Path(folder, "remote.git"))
        git(folder, "init", "--bare", "--initial-branch=main", remote)
        self.clones = [self._clone(folder, remote, name) for name in ("Ada", "Lin", "Sam")]

    def _clone(self, folder, remote, name):
        root = str(Path(folder, name))
        git(folder, "clone", remote, root)
        for key, value in {
            "user.name": name,
            "user.email": f"{name}@example.com",
            "oak.model": "none",
        }.items():
            git(root, "config", key, value)
        if git(root, "rev-parse", "HEAD", check=False).returncode:
            git(root, "switch", "--orphan", "main")
            git(root, "commit", "--allow-empty", "--message=Start")
            git(root, "push", "--set-upstream", "origin", "main")
        return Oak(root)

    def words(self):
        return " ".join("".join(self.random.choices("bcdfghklmnprstvz", k=6)) for _ in range(8))

    def write(self, oak):
        """Try one write, and note what every clone must end up showing."""
        action = self.random.choices(list(ACTIONS), list(ACTIONS.values()))[0]
        known = oak.store.catalog().by_id(self.ids[-RECENT:])
        records = [known[id] for id in self.ids[-RECENT:] if id in known]
        record = self.random.choice(records) if records else None
        if record is None or action == "remember":
            self.remember(oak)
        elif action == "supersede" and record.status == "active":
            self.remember(oak, supersedes=record.id)
        elif action == "resolve" and record.status == "active":
            oak.resolve(record.id, reason=self.words())
        elif action == "reopen" and record.status != "active":
            oak.reopen(record.id)
        elif action == "tag":
            self.tags[record.id].add(tag := f"t{self.counts['writes']}")
            oak.tag(record.id, add=tag)
        elif action == "archive":
            (oak.unarchive if record.archived else oak.archive)(record.id)
        elif action == "edit":
            self.texts[record.id].append(line := self.words())
            oak.edit(record.id, text=f"{record.body}\n\n{line}", title=record.title)
        elif action == "weigh":
            oak.edit(record.id, importance=9)
        elif action == "retype":
            oak.edit(record.id, type="gotcha")
        elif action == "anchor":
            oak.edit(record.id, files=[*record.files, f"src/{self.counts['writes']}/*.py"])
        elif action == "delete":
            oak.delete(record.id)
            self.deleted.add(record.id)
        else:
            return
        self.counts["writes"] += 1
        if record and action in ("supersede", "resolve", "reopen"):
            now = oak.store.catalog().get(record.id)
            self.moves[record.id].append(((now.resolved or now.reopened).at, now.status))

    def remember(self, oak, **options):
        text = self.words()
        id = oak.remember(text, title=self.words(), tags="start", **options).id
        self.ids.append(id)
        self.tags[id], self.texts[id], self.moves[id] = {"start"}, [text], []

    def share(self, oak, how):
        root = oak.store.repo.root
        git(root, "fetch")
        ahead, behind = git(root, "rev-list", "--count", "--left-right", "main...origin/main").stdout.split()
        if how == "squash":
            mine = oak.store.repo.head()
            git(root, "reset", "--hard", "origin/main")
            stopped = git(root, "merge", "--squash", mine, check=False).returncode
        else:
            stopped = git(root, how, "origin/main", check=False).returncode
        self.counts[f"both had changes: {how}"] += "0" not in (ahead, behind)
        self.counts["needed oak merge"] += bool(stopped)
        by_hand = False
        while stopped:
            self.note_causes(root)
            for conflict in oak.merge().left:
                by_hand = True
                self.settle_by_hand(root, conflict)
            stopped = how == "rebase" and git(root, "rebase", "--continue", check=False).returncode
            assert not stopped or git(root, "ls-files", "--unmerged").stdout, "the rebase is stuck"
        self.counts["needed a person too"] += by_hand
        if how != "rebase":
            git(root, "commit", "--no-edit", check=False)
        Path(oak.store.repo.git_dir, "SQUASH_MSG").unlink(
            missing_ok=True
        )  # left when there was nothing to commit
        git(root, "push")

    def note_causes(self, root):
        """Plain git may stop only where both sides changed the same field of a record."""
        for path in git(root, "diff", "--name-only", "--diff-filter=U").stdout.split():
            texts = [git(root, "show", f":{stage}:{path}", check=False).stdout for stage in (1, 2, 3)]
            base, *sides = (read.parse(path, text.encode()) for text in texts)
            if any(side.id != base.id for side in sides) or not all(texts):
                cause = "one side deleted it"
            elif both := changed_fields(base, sides[0]) & changed_fields(base, sides[1]):
                cause = f"both changed {min(both)}"
            else:
                cause = "different fields"
                self.needless.append(f"{path} conflicted, though the sides changed different fields")
            self.counts[f"conflicted files: {cause}"] += 1

    def settle_by_hand(self, root, conflict):
        """As a person would: a deletion stands, and of two new paragraphs both stay."""
        file = Path(root, conflict.path)
        if "deleted" in conflict.notes[-1]:
            self.counts["by hand: deleted and changed"] += 1
            git(root, "rm", "--force", conflict.path)
            return
        if "removal" in conflict.notes[-1]:
            self.counts["by hand: deleted and changed"] += 1
            git(root, "add", conflict.path)
            return
        assert "same lines" in conflict.notes[-1], conflict
        self.counts["by hand: the same lines"] += 1
        lines = file.read_text().splitlines(keepends=True)
        file.write_text("".join(line for line in lines if not line.startswith(("<<<<", "====", ">>>>"))))
        git(root, "add", conflict.path)

    def run(self, writes):
        while self.counts["writes"] < writes:
            oak = self.random.choice(self.clones)
            self.write(oak)
            if self.random.random() < 1 / WRITES_PER_SHARE:
                self.share(oak, self.random.choice(("merge", "rebase", "squash")))
        for oak in self.clones * 2:
            self.share(oak, "merge")
        return self.faults()

    def faults(self):
        """Each way in which the end differs from what was written."""
        ends = [
            {record.id: record for record in oak.store.catalog().select(EVERYTHING)} for oak in self.clones
        ]
        end = ends[0]
        faults = self.needless + ["the clones differ"] * any(other != end for other in ends)
        faults += [f"{id} is revived" for id in self.deleted & end.keys()]
        for id in set(self.ids) - self.deleted:
            if id not in end:
                faults.append(f"{id} is lost")
                continue
            record, moves = end[id], self.moves[id]
            if set(record.tags) != self.tags[id] or not all(text in record.body for text in self.texts[id]):
                faults.append(f"{id} has the wrong tags or text")
            # Transitions within one second have no order, and a successor's link outranks them.
            latest = {status for at, status in moves if at == max(moves)[0]} or {"active"}
            if record.status not in latest and not (
                record.superseded_by and "superseded" in dict(map(reversed, moves))
            ):
                faults.append(f"{id} is {record.status} after {moves}")
        # One clone may link to a record while another deletes it.
        mended = self.clones[0].check(fix=True)
        self.counts |= {"records": len(end), "links mended by oak check --fix": len(mended.fixed)}
        return faults + [
            str(problem) for problem in (*mended.problems, *mended.warnings) if problem.kind != "dead_anchor"
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writes", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        simulation = Simulation(folder, arguments.seed)
        faults = simulation.run(arguments.writes)
    for name, count in sorted(simulation.counts.items()):
        print(f"{count:6}  {name}")
    print("\n".join(faults) or "The clones agree; nothing is lost or revived.")
    raise SystemExit(bool(faults))
