"""What `git log` knows about files. These go through the git command, so they work in any repository."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from oakgit.git.repo import Repo
from oakgit.parsing import stamp

# The user's own configuration must not change what is parsed.
_PLAIN_LOG = ("log", "-z", "--no-color", "--no-show-signature", "--no-notes", "--encoding=UTF-8")
MOST_PATHSPECS = 200


@dataclass(frozen=True)
class Commit:
    id: str
    at: str
    """When it was authored, which a rebase keeps."""
    author: str
    message: str
    blobs: dict[str, tuple[str | None, str | None]]
    """Each changed path's blob before and after, where `log` was given paths."""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    def trailers(self, key: str) -> list[str]:
        """A squash indents the trailers that it folds in, and git then sees none; these include them."""
        return re.findall(rf"(?im)^[ \t]*{key}:[ \t]*(\S.*?)[ \t]*$", self.message)

    @property
    def actions(self) -> set[str]:
        """What oak did in this commit, such as `confirm` or `import`."""
        # Commits of oak 0.1 have no such trailer. Their verb follows `commit.prefix` and precedes the title.
        return set(self.trailers("Oak-Action") or self.subject.partition('"')[0].split())


def log(repo: Repo, revisions: Iterable[str], *options: str, paths: Sequence[str] = ()) -> list[Commit]:
    """The commits that `revisions` select, newest first."""
    raw = ("--raw", "--no-abbrev", "--no-renames", "--root") if paths else ()
    output = repo.git_bytes(
        *("--literal-pathspecs", "-c", "log.follow=false", *_PLAIN_LOG, "--format=%H%x00%at%x00%aN%x00%B"),
        *(*raw, *options, "--ignore-missing", "--stdin", "--", *narrow(paths)),
        input="".join(f"{revision}\n" for revision in revisions).encode(),
        seconds=600,
    )
    commits: list[Commit] = []
    words = iter(output.decode("utf-8", "replace").split("\0"))
    for word in words:
        if word.lstrip().startswith(":"):
            _, _, before, after, change = word.split()
            path = next(words)
            path = next(words) if change[0] in "RC" else path
            commits[-1].blobs[path] = (
                before if before.strip("0") else None,
                after if after.strip("0") else None,
            )
        elif word.strip():
            commits.append(Commit(word.strip(), stamp(int(next(words) or 0)), next(words), next(words), {}))
    return commits


def narrow(paths: Sequence[str]) -> list[str]:
    """Pathspecs that include `paths`. Git tries each on every file, so many become their top folders."""
    return list(paths) if len(paths) <= MOST_PATHSPECS else sorted({path.partition("/")[0] for path in paths})


def blobs(repo: Repo, ids: Iterable[str], *, fetch: bool = True) -> dict[str, bytes]:
    """The contents of those of the blobs that the repository has. A partial clone may `fetch` the rest."""
    output = repo.git_bytes(
        *("cat-file", "--batch"),
        input="".join(f"{id}\n" for id in set(ids)).encode(),
        env={} if fetch else {"GIT_NO_LAZY_FETCH": "1"},
        ok=(0,) if fetch else (0, 128),  # some versions of git stop at the first that they may not fetch
    )
    found, offset = {}, 0
    while offset < len(output):
        start = output.index(b"\n", offset) + 1
        id, *facts = output[offset:start].decode().split()
        offset = start
        if facts[0] != "missing":
            found[id] = output[start : start + int(facts[1])]
            offset += int(facts[1]) + 1
    return found
