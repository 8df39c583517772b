"""Git's three-way merge of texts, and what it leaves in the index after a conflict."""

import tempfile
from pathlib import Path

from oakgit.git.repo import Repo


def merge_lines(repo: Repo, base: str | None, ours: str, theirs: str) -> tuple[str, bool]:
    """Git's merge of the texts, and whether it is free of conflict markers."""
    texts = {"ours": ours, "base": base or "", "theirs": theirs}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, name).write_bytes(text.encode())
        labels = (word for name in texts for word in ("-L", name))
        files = (str(Path(folder, name)) for name in texts)
        merged = repo.git_bytes("merge-file", "--stdout", *labels, *files, ok=tuple(range(128))).decode()
    return merged, merged.count("<<<<<<< ours") <= max(text.count("<<<<<<< ours") for text in texts.values())


def conflicts(repo: Repo) -> dict[str, dict[int, str]]:
    """By path, the blobs of a conflicted file: 1 is the base, 2 ours and 3 theirs."""
    stages: dict[str, dict[int, str]] = {}
    for entry in filter(None, repo.git("ls-files", "--unmerged", "-z").split("\0")):
        facts, _, path = entry.partition("\t")
        _, blob, stage = facts.split()
        stages.setdefault(path, {})[int(stage)] = blob
    return stages
