"""The team's list of what code search leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass

from oakgit import redaction, settings
from oakgit.errors import OakError, UsageError
from oakgit.parsing import listed
from oakgit.records.anchors import Anchor
from oakgit.records.globs import covers
from oakgit.store.store import Store


@dataclass(frozen=True)
class Exclusions:
    results: tuple[str, ...]
    changed: bool


def exclude(
    store: Store, *, add: Sequence[str] = (), remove: Sequence[str] = (), reset: bool = False
) -> Exclusions:
    """Change or just list the `exclude` setting. The settings file is left for the team to commit."""
    root = store.repo.root
    before = settings.load(root).exclude
    added = [Anchor.parse(pattern).path for pattern in listed(add)]
    if not all(added):
        raise UsageError("A pattern can't be empty. Give a path, a folder or a glob such as '*.snap'.")
    if any(map(redaction.is_in_name, added)):
        raise UsageError("That pattern holds a secret. Put * in its place.")
    patterns = [] if reset else list(before)
    for pattern in listed(remove):
        spellings = [each for each in patterns if Anchor.parse(each) == Anchor.parse(pattern)]
        if not spellings:
            raise OakError(f"{pattern} is not excluded. `oak exclude` lists what is.")
        patterns = [each for each in patterns if each not in spellings]
    patterns = list(dict.fromkeys([*patterns, *added]))
    if patterns != before:
        from oakgit.git.commits import refuse_unsafe_change

        refuse_unsafe_change(store.repo, [settings.PATH])
        from oakgit.settings import config_file  # slow to import, and a search reads this module

        config_file.change(root, "exclude", patterns or None)
        store.settings = settings.load(root)
    return Exclusions(tuple(patterns), patterns != before)


def is_excluded(path: str, patterns: Sequence[str]) -> bool:
    """As in .gitignore, a name with no slash inside it applies in every folder."""
    for pattern in patterns:
        pattern = pattern.removeprefix("./").rstrip("/")
        if covers(pattern.lstrip("/"), path) or ("/" not in pattern and pattern in path.split("/")):
            return True
    return False
