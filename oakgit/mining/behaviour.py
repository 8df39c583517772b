"""Whether lines affect what a program does, and what an edit does to them."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property
from typing import TYPE_CHECKING
from zlib import crc32

from oakgit.code.definitions import Definition, text_of
from oakgit.code.source import Source
from oakgit.mining.checksums import CodeLines, Span, code_of

if TYPE_CHECKING:
    from tree_sitter import Node

_ANNOTATIONS = ("type", "type_annotation")
"""Python's and TypeScript's nodes for types that only a checker reads."""
_QUALIFIER = re.compile(r"\w+(?:\.|->|::)(?=[^\W\d])")
_TOKEN = re.compile(r"\w+|[-+*/%<>=!&|^~?]+")


def token_checksums(lines: list[str]) -> list[int]:
    """Of each name, keyword, literal and operator. `a.b.c` counts as `c`, which outlives refactoring."""
    code = _QUALIFIER.sub("", "\n".join(map(code_of, lines)))
    return [crc32(token.encode(errors="replace")) for token in _TOKEN.findall(code)]


def running(source: Source, lines: Iterable[int]) -> list[str]:
    """The tokens on some lines that are in a function's body or a variable's value.

    Signatures, imports, type annotations and docstrings are not. Without a grammar, every token counts.
    """
    if source.tree is None:
        return [token for line in lines for token in _TOKEN.findall(code_of(source.lines[line - 1]))]
    leaves = (leaf for line in lines for leaf in _leaves(source.tree, line - 1) if _runs(leaf, source))
    return [token for leaf in leaves for token in _TOKEN.findall(text_of(leaf))]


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
        self.old, self.new = CodeLines(before.lines), CodeLines(after.lines)
        had, has = Counter(self.old.keys), Counter(self.new.keys)
        self._gone, self._come = had - has, has - had

    def near(self, span: Span, reach: int) -> tuple[list[int], list[int]]:
        """The old and the new lines of the changes within `reach` lines of code. Moved lines are left out."""
        old, new = self.old, self.new
        blocks, gone, come = self._blocks_near(span, reach), self._gone, self._come
        return (
            [old.numbers[at] for each in blocks for at in range(*each[1:3]) if old.keys[at] in gone],
            [new.numbers[at] for each in blocks for at in range(*each[3:5]) if new.keys[at] in come],
        )

    def restores(self, span: Span, before: list[int], after: list[int]) -> Span | None:
        """Where it only exchanges the lines of a hunk's `after` for those of its `before`, if it does."""
        blocks = self._blocks_near(span, 0)
        removed = {key for each in blocks for key in self.old.keys[each[1] : each[2]]}
        added = {key for each in blocks for key in self.new.keys[each[3] : each[4]]}
        if not (
            blocks and self.new.keys and removed <= {*after} and {*before} - {*after} <= added <= {*before}
        ):
            return None
        line = self.new.numbers[min(blocks[0][3], len(self.new.keys) - 1)]
        return line, line

    def rewritten(self, span: Span, reach: int) -> tuple[list[int], list[int]]:
        """The lines `near` some code, without those that differ from one on the other side only in names."""
        removed, added = self.near(span, reach)
        if not (self.before.tree and self.after.tree):
            return removed, added
        old = {line: _shape(self.before, line) for line in removed}
        new = {line: _shape(self.after, line) for line in added}
        renamed = set(old.values()) & set(new.values())
        return [n for n in old if old[n] not in renamed], [n for n in new if new[n] not in renamed]

    def token_changes(self, removed: list[int], added: list[int]) -> tuple[set[str], set[str]]:
        """The running tokens that old lines have more of than new lines, and the other way round."""
        old, new = Counter(running(self.before, removed)), Counter(running(self.after, added))
        return set(old - new), set(new - old)

    @cached_property
    def lost_tokens(self) -> set[str]:
        """The running tokens that the whole file has fewer of, so that they haven't only moved."""
        return self.token_changes(*self.near((1, len(self.before.lines)), 1))[0]

    def _blocks_near(self, span: Span, reach: int) -> list[tuple[str, int, int, int, int]]:
        first, last = (bisect_left(self.old.numbers, line) for line in span)
        return [each for each in self._blocks if each[1] <= last + reach and each[2] > first - reach]

    @cached_property
    def _blocks(self) -> list[tuple[str, int, int, int, int]]:
        blocks = SequenceMatcher(None, self.old.keys, self.new.keys).get_opcodes()
        return [each for each in blocks if each[0] != "equal"]

    @cached_property
    def added_tokens(self) -> set[int]:
        old = set(self.old.keys)
        added = (n for key, n in zip(self.new.keys, self.new.numbers, strict=True) if key not in old)
        return set(token_checksums([self.after.lines[number - 1] for number in added]))


def _shape(source: Source, line: int) -> bytes:
    """A line's tokens, with one placeholder for each name or dotted path."""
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
