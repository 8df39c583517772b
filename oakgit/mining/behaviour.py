"""Whether lines affect what a program does, and whether an edit changes what a past commit did."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property
from typing import TYPE_CHECKING
from zlib import crc32

from oakgit.code.definitions import Definition, text_of
from oakgit.code.source import Source
from oakgit.mining.checksums import Span, Text, code_of, differing

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_LINES_DROPPED = 15
"""How many lines a function may lose, besides a commit's own, before it counts as being taken apart."""
_ANNOTATIONS = ("type", "type_annotation")
"""Python's and TypeScript's nodes for types that only a checker reads."""
_QUALIFIER = re.compile(r"\w+(?:\.|->|::)(?=[^\W\d])")
_TOKEN = re.compile(r"\w+|[-+*/%<>=!&|^~?]+")


def token_checksums(lines: list[str]) -> list[int]:
    """Of each name, keyword, literal and operator. `a.b.c` counts as `c`, which outlives refactoring."""
    code = _QUALIFIER.sub("", "\n".join(map(code_of, lines)))
    return [crc32(token.encode(errors="replace")) for token in _TOKEN.findall(code)]


def running_tokens(source: Source, lines: Iterable[int]) -> set[int]:
    """The checksums of the tokens on some lines that are in a function's body or a variable's value.

    Signatures, imports, type annotations and docstrings are not. Without a grammar, every token counts.
    """
    if source.tree is None:
        return set(token_checksums([source.lines[line - 1] for line in lines]))
    leaves = (leaf for line in lines for leaf in _leaves(source.tree, line - 1) if _runs(leaf, source))
    return set(token_checksums([f"({text_of(leaf)})" for leaf in leaves]))


def _runs(leaf: Node, source: Source) -> bool:
    node = leaf
    while parent := node.parent:
        is_long_string = "string" in node.type and node.start_point.row < node.end_point.row
        if is_long_string or (node.is_named and node.type in _ANNOTATIONS):
            return False
        if node == parent.child_by_field_name("body") and _is_function(parent, source):
            return True
        node = parent
    variables = (each for each in source.definitions if each.kind == "variable")
    return any(each.start <= leaf.start_point.row + 1 <= each.end and _has_value(each) for each in variables)


def _has_value(variable: Definition) -> bool:
    node = variable.name_node and variable.name_node.parent
    return node is not None and any(map(node.child_by_field_name, ("value", "right")))


def _is_function(node: Node, source: Source) -> bool:
    named = source.language.definitions["function"].split() if source.language else []
    return node.type in named or node.child_by_field_name("parameters") is not None


class Edit:
    """Two versions of a file."""

    def __init__(self, before: Source, after: Source) -> None:
        self.before, self.after = before, after
        self.old, self.new = Text(before.lines), Text(after.lines)
        self.changed = {key for lines in differing(before.lines, after.lines) for key in Text(lines).keys}

    def rewritten(self, span: Span, keys: set[int], tokens: list[int]) -> list[str]:
        """The lines of a commit that it rewrites, if they are half of them and a token that it added is lost.

        Moving, renaming and adding to those lines leave the commit's effect in place.
        """
        old, new = self.old, self.new
        gone = [
            at
            for at, (key, number) in enumerate(zip(old.keys, old.numbers, strict=True))
            if span[0] <= number <= span[1] and key in keys and new.keys.count(key) < old.keys.count(key)
        ]
        if not gone or 2 * len(gone) < len(keys):
            return []
        lines = [old.numbers[at] for at in gone if not self._only_renames(at)]
        lost = running_tokens(self.before, lines).intersection(tokens) - self.added_tokens
        return [code_of(self.before.lines[line - 1]) for line in lines] if lost else []

    def takes_apart(self, symbol: str, own_lines: int) -> bool:
        """Whether it removes a definition or much of it, as moving code or dropping a feature does."""
        old, new = (
            sum(each.end - each.start + 1 for each in side.find(symbol)) for side in (self.before, self.after)
        )
        return not new or old - new > own_lines + _MOST_LINES_DROPPED

    def _only_renames(self, at: int) -> bool:
        """Whether one of the lines that replace an old one differs from it only in names."""
        *_, start, end = next(block for block in self._blocks if at < block[2])
        shape = _shape(self.before, self.old.numbers[at])
        return bool(shape) and any(_shape(self.after, line) == shape for line in self.new.numbers[start:end])

    @cached_property
    def _blocks(self) -> list[tuple[str, int, int, int, int]]:
        return list(SequenceMatcher(None, self.old.keys, self.new.keys).get_opcodes())

    @cached_property
    def added_tokens(self) -> set[int]:
        old = set(self.old.keys)
        added = (n for key, n in zip(self.new.keys, self.new.numbers, strict=True) if key not in old)
        return set(token_checksums([self.after.lines[number - 1] for number in added]))


def _shape(source: Source, line: int) -> bytes:
    """A line's tokens, with one placeholder for each name or dotted path. Empty without a grammar."""
    leaves = _leaves(source.tree, line - 1) if source.tree else ()
    tokens = (b"_" if "identifier" in leaf.type else leaf.text or b"" for leaf in leaves)
    return re.sub(rb"_(?: (?:\.|->|::) _)+", b"_", b" ".join(tokens))


def _leaves(root: Node, row: int) -> Iterator[Node]:
    stack = [root]
    while stack:
        node = stack.pop()
        if node.start_point.row <= row <= node.end_point.row and "comment" not in node.type:
            stack += reversed(node.children)
            if not node.child_count and (node.text or b"").strip():
                yield node
