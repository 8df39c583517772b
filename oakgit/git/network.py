"""Fetching and pushing."""

import os
from collections.abc import Iterable

from oakgit.git.repo import Repo

_SECONDS = 900
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--filter=blob:none", "origin")


def fetch_history(repo: Repo, source: str, target: str) -> None:
    """Fetch origin's ref `source` into the ref `target`, without any file's contents."""
    _run(repo, *_FETCH, f"+{source}:{target}")


def fetch_blobs(repo: Repo, ids: Iterable[str]) -> None:
    """Fetch blobs from origin in one request. Left to itself, git would make a request for each."""
    if wanted := "".join(f"{id}\n" for id in ids):
        _run(repo, "-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--stdin", input=wanted)


def push(repo: Repo, remote: str, branch: str) -> None:
    ref = f"refs/heads/{branch}"
    _run(repo, "push", "--set-upstream", remote, f"{ref}:{ref}")


def _run(repo: Repo, *arguments: str, input: str | None = None) -> None:
    """Git may ask for a password only if a person is at the terminal."""
    env = {"GIT_TERMINAL_PROMPT": os.environ.get("GIT_TERMINAL_PROMPT", "1")} if os.isatty(0) else {}
    repo.git(*arguments, input=input, seconds=_SECONDS, env=env)
