"""Commits with their diffs, read from what the clone has. Nothing here fetches."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

from oakgit.git.history import blob
from oakgit.git.repo import NO_FETCH, Repo

_DIFF = ("-c", "core.bigFileThreshold=1m", "-c", "diff.suppressBlankEmpty=false", "diff-tree", "--stdin")
_PLAIN = ("--always", "-r", "-p", "-U3", "--no-renames", "--no-ext-diff", "--no-textconv", "--format=%x00%H")
_MOST_TRIES = 4
"""A clone may lack a few large files, or nearly all files, and each try costs a process."""


@dataclass(frozen=True)
class Hunk:
    path: str
    heading: str
    """The line that git takes for the start of the function around it."""
    lines: list[str]
    """Each starts with a space, `-` or `+`."""

    def only(self, signs: str) -> list[str]:
        """The lines with one of these signs, without it. `" -"` gives the old text, and `" +"` the new."""
        return [line[1:] for line in self.lines if line[0] in signs]


def hunks(repo: Repo, commits: list[str]) -> dict[str, list[Hunk]]:
    """What each commit changed in text files, without the commits whose files a partial clone lacks."""
    found: dict[str, list[Hunk]] = {}
    for _ in range(_MOST_TRIES):
        # Git stops at a missing file. It prints each empty line back once the commit before it is done.
        asked = "".join(f"{commit}\n\n" for commit in commits).encode()
        output = repo.git_bytes(*_DIFF, *_PLAIN, input=asked, ok=(0, 128), env=NO_FETCH, seconds=600)
        patches = re.split(r"(?m)^\0", output.decode(errors="replace"))[1:]
        whole = {patch.split()[0]: list(_parse(patch)) for patch in patches if patch.endswith("\n\n")}
        found |= whole
        if not (commits := commits[len(whole) + 1 :]):
            break
    return found


def committed_text(repo: Repo, path: str) -> str:
    """A file as HEAD has it. Empty if it has none."""
    data = blob(repo, f"HEAD:{path}", fetch=False)
    return data.decode(errors="replace").replace("\r\n", "\n")


def _parse(patch: str) -> Iterator[Hunk]:
    for file in patch.split("\ndiff --git ")[1:]:
        header, *parts = file.split("\n@@ ")
        names = re.findall(r'(?m)^(?:---|\+\+\+) ("?)[ab]/(.*?)\1\t?$', header)
        for part in parts if names else ():
            heading, *lines = part.split("\n")
            quoted, path = names[-1]
            path = codecs.escape_decode(path.encode())[0].decode(errors="replace") if quoted else path
            yield Hunk(
                path, heading.partition("@@")[2], [line for line in lines if line[:1] in (" ", "-", "+")]
            )
