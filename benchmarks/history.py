"""Measure what reading a repository's history costs, and draw a sample of what it tells, for labelling.

    python benchmarks/history.py REPOSITORY [--commits 500] [--skip 0] [--sample 50] [--seed 1]

Recent commits are replayed as edits. Each source file that one changes is told what the hook would tell: at
most two earlier reverts or fixes, each once for a commit.
The sample shows each of those with the edit. The repository is only read.
"""

import argparse
import difflib
import os
import random
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager

import pygit2

from oakgit.code.selection import role
from oakgit.code.source import Source
from oakgit.mining.edits import edit_keys
from oakgit.mining.lookup import History
from oakgit.mining.reading import read_history
from oakgit.records.anchors import Anchor
from oakgit.store.store import Store

MOST_FILES = 10
"""A commit to more files is a sweep, which no agent makes edit by edit."""


@contextmanager
def timed(label):
    cpu, wall = sum(os.times()[:4]), time.perf_counter()
    yield
    print(f"{label}: {sum(os.times()[:4]) - cpu:.2f} s of CPU, {time.perf_counter() - wall:.3f} s")


def replay(store, history, count, skip):
    """Each edit: its commit's subject, the file before and after unless filtered out, and what is told."""
    git = pygit2.Repository(store.repo.root)
    log = store.repo.git("log", "--topo-order", "--no-merges", "--min-parents=1", "--format=%H %s")
    commits = [line.partition(" ")[::2] for line in log.split("\n")]
    age = {commit: place for place, (commit, _) in enumerate(commits)}
    by_key = defaultdict(list)
    for each in history.commits:
        for key in each["filter_keys"]:
            by_key[key].append(each)
    for commit, subject in commits[skip : skip + count]:
        files, told = list(git.diff(f"{commit}^", commit).deltas), set()
        for file in files if len(files) <= MOST_FILES else ():
            sides = (file.old_file, file.new_file)
            are_files = all(isinstance(git.get(side.id), pygit2.Blob) for side in sides)  # no submodule
            if role(file.new_file.path) == "source" and are_files:
                before, after = (Source(side.path, git[side.id].data) for side in sides)
                keys = edit_keys(after.path, "\n".join(before.lines), "\n".join(after.lines))
                hit = {each["facts"]["commit"]: each for key in keys & by_key.keys() for each in by_key[key]}
                older = [hit[each] for each in sorted(hit, key=age.get) if age[each] > age[commit]]
                if not older:
                    yield subject, None, None, []
                    continue
                earlier = History(store, older).in_change(before, after)
                found = [each for each in earlier if each.commit not in told][:2]
                told.update(each.commit for each in found)
                yield subject, before, after, found


def show(number, subject, before, after, past):
    print(f"\n{number}. {past.label}\n   told: {past.text}")
    groups = difflib.SequenceMatcher(None, before.lines, after.lines).get_opcodes()
    edits = [group for group in groups if group[0] != "equal"]
    side, (first, last) = (3 if past.undone else 1), past.lines
    _, start, end, new_start, new_end = min(
        edits, key=lambda each: max(each[side] - last, first - each[side + 1])
    )
    print(f"   edit: {subject}")
    if not past.undone:  # of a long block, the commit's lines
        start = max(start, min(first - 3, end - 8))
    for sign, lines in (("-", before.lines[start:end]), ("+", after.lines[new_start:new_end])):
        for line in lines[:8]:
            print(f"     {sign} {line.strip()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository")
    for name, default in (("commits", 500), ("skip", 0), ("sample", 50), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", "--shared", options.repository, folder], check=True)
        store = Store(folder)
        with timed(f"First reading, of {store.repo.git('rev-list', '--count', 'HEAD')} commits"):
            history = read_history(store)
        print("Kept:", dict(Counter(each["facts"]["kind"] for each in history.commits)))
        edits = list(replay(store, history, options.commits, options.skip))
        told = [(*edit, past) for *edit, found in edits for past in found]
        speaking = sum(bool(edit[-1]) for edit in edits)
        print(f"Told at {speaking} of {len(edits)} edits; {sum(each[-1].undone for each in told)} as undone")
        print(f"The filter let {sum(bool(edit[1]) for edit in edits)} through")
        sample = random.Random(options.seed).sample(told, min(options.sample, len(told)))
        with timed(f"Repeated, for {len(sample)} whole files"):
            for *_, past in sample:
                read_history(store).behind(Anchor(past.path))
        for number, each in enumerate(sample, 1):
            show(number, *each)


if __name__ == "__main__":
    main()
