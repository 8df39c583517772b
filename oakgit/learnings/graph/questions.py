"""What a query asks of the graph, and which entities its words name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from oakgit.git import worktree
from oakgit.git.repo import Repo
from oakgit.learnings.graph.graph import THINGS, TYPES, EntityGraph, Node
from oakgit.records.anchors import Anchor
from oakgit.records.globs import covers, is_glob

PLURALS = {f"{type}s": type for type in TYPES} | {"people": "person", "libraries": "library"}
_ASKS_FOR = PLURALS | {"who": "person"}
_DEPENDENCIES = re.compile(r"\b(?:does|do) (.+?) (?:depend|rely|use|import|need)|\bdependencies of (.+)")
_DEPENDENTS = re.compile(r"\b(?:(?:depends?|rel(?:y|ies)) on|(?:what|who) (?:uses|imports|calls)) (.+)")
_QUESTION = re.compile(r"(?:what|which|who)\b|\w+s (?:for|in|of|on|about|that|here)\b")
_NAME_MARK = "\ufffc"
_HERE = re.compile(r"\bhere\b|\bthis (?:area|folder|directory|code)\b")
_FILLER = re.compile(
    r"(?<!\S)(?:what|which|the|an?|our|is|are|there|do(?:es)?|appl(?:y|ies)|knows?|wrote|works|made|were|we|have"
    r"|to|for|in|of|on|about|that|service|module|system)(?!\S)"
)


@dataclass(frozen=True)
class GraphQuery:
    words: str
    """What it is about, in lower case. Empty if it only asks for a list."""
    type: str | None
    """The type of entity that it asks for."""
    relation: str | None = None
    """`dependencies` or `dependents`, if it asks for those."""

    @classmethod
    def parse(cls, query: str, things: Iterable[Node]) -> "GraphQuery":
        """The name of one of the `things` stays whole, even if it has words that a question is made of."""
        text = " ".join(query.encode(errors="replace").decode().casefold().split()).rstrip("?")
        names = {name for node in things for name in _endings(node.name.casefold()) if name in text}
        spaced = max((name for name in names if " " in name), key=len, default="")
        text = text.replace(spaced, _NAME_MARK) if spaced else text

        def subject(words: str) -> str:
            bare, last = " ".join(_FILLER.sub(" ", words).split()), words.strip().rpartition(" ")[2]
            return (bare or (last if last in names else "")).replace(_NAME_MARK, spaced)

        opening = text.split()[:2] if _QUESTION.match(text) else []
        noun = next((word for word in opening if word in _ASKS_FOR), "")
        for relation, pattern in (("dependencies", _DEPENDENCIES), ("dependents", _DEPENDENTS)):
            if asked := pattern.search(text):  # "who uses auth" doesn't ask for people
                return cls(subject(asked[asked.lastindex or 0]), PLURALS.get(noun), relation)
        return cls(subject(text.replace(noun, " ", 1)), _ASKS_FOR.get(noun))

    @property
    def name(self) -> str:
        return Anchor.parse(self.words.strip("`\"'")).path


def _endings(path: str) -> tuple[str, str]:
    return path, path.rpartition("/")[2]


def named(graph: EntityGraph, repo: Repo, question: GraphQuery) -> list[str]:
    """The people, systems, files and libraries that a question names; else those that hold its name."""
    things = list(graph.things.values())
    if _HERE.search(question.words):
        return [node.id for node in _here(things, repo)]
    name = question.name
    ending = re.compile(rf"(?:^|/){re.escape(name)}(?:\.\w+)?$")
    found = [node for node in things if ending.search(node.name.casefold())]
    if is_glob(name):
        found = [node for node in things if node.type == "file" and covers(name, node.name.casefold())]
    if not found and "/" in name:  # a file that is yet to be written, or a test: its folder will do
        found = [node for node in things if node.name.casefold() == name.rpartition("/")[0]]
    if not found and name:
        # `auth` may be short for the folder `authentication`, but not for a library such as `authority`.
        word = re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.IGNORECASE)
        found = [
            node
            for node in things
            if (word.search(node.name) if node.type == "library" else name in node.name.casefold())
        ]
    return sorted(graph.ranked(node.id for node in found), key=lambda id: id.startswith("file:"))


def _here(things: list[Node], repo: Repo) -> list[Node]:
    """The current folder or, at the top of the repository, the changed files."""
    if Path(repo.root) in (here := Path().resolve()).parents:
        folder = here.relative_to(repo.root).as_posix()
        return [node for node in things if node.name == folder]
    changed = set(worktree.changed_since(repo, "HEAD"))
    files = [node for node in things if node.type == "file" and node.name in changed]
    return files or [node for node in things if node.type == "system" and "/" not in node.name]


def with_words(graph: EntityGraph, question: GraphQuery) -> list[str]:
    """The learnings that hold every word of a question, those that have them in the title first."""
    if _HERE.search(question.words) or question.type in THINGS:
        return []
    # The word leads each pattern, so that the search can skip to it.
    starts = [re.compile(rf"{word}(?<![^\W_]{word})") for word in map(re.escape, question.words.split())]
    ids = [id for id, row in graph.learnings.items() if all(start.search(row.text) for start in starts)]
    found = [node for node in map(graph.node, ids) if question.type in (None, node.type)]
    found.sort(key=lambda node: sum(not start.search(node.name.casefold()) for start in starts))
    return [node.id for node in found]
