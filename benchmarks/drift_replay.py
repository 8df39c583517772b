"""Replay a repository's history under anchored memories, and check `oak stale` after every commit.

    python benchmarks/drift_replay.py REPOSITORY [--until REV] [--commits 300] [--symbols 100]

The independent check is Python's own `ast`, without docstrings. With `--language typescript` it is
TypeScript's parser, which also reads JavaScript. That needs Node, and NODE_PATH set to a folder that holds
npm's `typescript`. Each memory is confirmed as soon as it is reported, so that every later change to its
symbol is counted too.
"""

import argparse
import ast
import json
import random
import subprocess
import tempfile
import warnings
from collections import Counter
from functools import cache
from pathlib import Path

from oakgit.evidence.stale import stale
from oakgit.memories.anchoring import anchor
from oakgit.memories.confirming import confirm
from oakgit.records.edit import render
from oakgit.records.model import Record
from oakgit.store.store import Store

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
EXTENSIONS = {"python": (".py",), "typescript": (".ts", ".tsx", ".js")}


def git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True).stdout


@cache
def definitions(folder, path, blob):
    """The syntax tree of each definition in one version of a file."""
    data = git(folder, "cat-file", "blob", blob)
    if path.endswith(".py"):
        return python_definitions(data)
    print(json.dumps([path, data.decode(errors="replace")]), file=typescript().stdin, flush=True)
    return json.loads(typescript().stdout.readline())


@cache
def typescript():
    script = Path(__file__).with_name("definitions.cjs")
    return subprocess.Popen(["node", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")


def python_definitions(data):
    try:
        tree = ast.parse(data)
    except SyntaxError:
        return {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.kind = None  # u"text"
        elif isinstance(node, DEFINITIONS) and ast.get_docstring(node) is not None:
            del node.body[0]
    found = {}

    def visit(parent, scope):
        for node in ast.iter_child_nodes(parent):
            if not isinstance(node, DEFINITIONS):
                visit(node, scope)
                continue
            found[scope + node.name] = found.get(scope + node.name, "") + ast.dump(node)
            if isinstance(node, ast.ClassDef):
                visit(node, f"{scope}{node.name}.")

    visit(tree, "")
    return found


def snapshot(folder, extensions):
    """By path and symbol, the file's blob and the symbol's syntax tree."""
    entries = (line.split(None, 3) for line in git(folder, "ls-tree", "-r", "HEAD").decode().splitlines())
    return {
        (path, symbol): (blob, tree)
        for _, _, blob, path in entries
        if path.endswith(extensions)
        for symbol, tree in definitions(folder, path, blob).items()
    }


def follow(place, before, after):
    """Where a symbol is after a commit: in its file, the one file that gained it, or another class."""
    if place in after:
        return place
    new = after.keys() - before.keys()
    gained = [each for each in new if each[1] == place[1]]
    namesakes = gained or [each for each in new if each[1].split(".")[-1] == place[1].split(".")[-1]]
    same = [each for each in namesakes if after[each][1] == before[place][1]]
    return (same or gained)[0] if len(same or gained) == 1 else None


def write_memories(store, places):
    ids = {}
    for number, (path, symbol) in enumerate(places):
        files, fingerprints = anchor(store, [f"{path}#{symbol}"], "")
        id = f"m-{number:04}"
        record = Record(id, f"oak/memories/{id}.md", f"Note {number}", files=files, fingerprints=fingerprints)
        file = Path(store.repo.root, record.path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(render(record))
        ids[id] = (path, symbol)
    store.repo.git("add", "oak")
    store.repo.git("commit", "-m", "Add memories")
    return ids


def replay(folder, commits, count, extensions):
    git(folder, "checkout", "-b", "replay", commits[0])
    git(folder, "config", "user.name", "Replay")
    git(folder, "config", "user.email", "replay@example.com")
    store, before, tally = Store(folder), snapshot(folder, extensions), Counter()
    candidates = sorted(place for place in before if not place[0].startswith(("test", "docs", "examples")))
    places = write_memories(store, random.Random(0).sample(candidates, count))
    for commit in commits[1:]:
        git(folder, "restore", "--source", commit, "--staged", "--worktree", "--", ".", ":!oak")
        git(folder, "commit", "--allow-empty", "-m", commit)
        after, head = snapshot(folder, extensions), store.repo.head()
        reported = {each.id: each for each in stale(store).results}
        for id, place in list(places.items()):
            now = follow(place, before, after)
            changed = now is None or after[now][1] != before[place][1]
            if changed:
                tally["real changes"] += 1
                tally["missed"] += id not in reported
                tally["wrong commit"] += id in reported and reported[id].commit != head
                tally["wrong state"] += id in reported and (reported[id].state == "gone") != (now is None)
            else:
                tally["file edited around it"] += now == place and after[now][0] != before[place][0]
                tally["moved or renamed file"] += now != place
                tally["false alarms"] += id in reported
            if changed != (id in reported):
                print("missed" if changed else "false alarm", *place, "at", commit)
            places[id] = now
            if now is None:
                del places[id]
        if reported:
            confirm(store, list(reported))
        before = after
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository")
    parser.add_argument("--until", default="HEAD")
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--symbols", type=int, default=100)
    parser.add_argument("--language", choices=EXTENSIONS, default="python")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # old code has escapes that Python now warns of
    listing = git(options.repository, "rev-list", "--first-parent", f"-{options.commits + 1}", options.until)
    commits = listing.decode().split()[::-1]
    with tempfile.TemporaryDirectory() as folder:
        git(".", "clone", "--shared", "--no-checkout", options.repository, folder)
        tally = replay(folder, commits, options.symbols, EXTENSIONS[options.language])
    print(f"{len(commits) - 1} commits ({commits[0][:8]}..{commits[-1][:8]}), {options.symbols} symbols")
    for name, value in sorted(tally.items()):
        print(f"{value:6}  {name}")
    disturbed = tally["file edited around it"] + tally["moved or renamed file"]
    print(f"{tally['false alarms'] / max(disturbed, 1):6.1%}  false alarms, of the edits and moves around")


if __name__ == "__main__":
    main()
