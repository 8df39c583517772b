"""Code as a stream of tokens that no formatter and no comment changes.

The tree's shape is written out as brackets, so indentation and operator precedence still count once
white space and redundant parentheses are gone.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from oakgit.code.languages import Language

if TYPE_CHECKING:
    from tree_sitter import Node

_OPEN, _CLOSE = b"\x02", b"\x03"
_LITERAL = re.compile("(?<!template_)string(?!_fragment)|heredoc_body|regex|char(acter)?_literal")
_NUMBERS = frozenset({"integer", "float", "number"})
_PROSE = frozenset({"jsx_text", "preproc_arg"})
_OPTIONAL_PARENTHESES = frozenset(
    {"parenthesized_expression", "parenthesized_type", "with_clause", "import_from_statement"}
)
_ENCLOSING = frozenset({"formal_parameters", "tuple_pattern"})
_REMARK = re.compile(
    "comment|^(expression_statement|empty_statement|argument(s|_list)|jsx_expression|jsx_text)$"
)
_PYTHON_TUPLES = frozenset({"expression_list", "pattern_list"})
_SEMICOLON_MATTERS = frozenset({"for_statement", "for_clause", "c_style_for_statement", "empty_statement"})
_OPTIONAL_COMMAS = frozenset({"object_type", "interface_body", "match_arm"})
_DECIMAL = re.compile(rb"(\d*)(?:\.(\d*))?(?:e([-+]?\d+))?")
_ESCAPE = re.compile(rb"\\(?:(['\"])|(x\w{2}|u\w{4}|U\w{8}|N\{[^}]*\})|.)")
_SCRIPTS = frozenset({"javascript", "typescript"})
_QUOTED = re.compile(rb"(\w*)('''|\"\"\"|'|\")(.*)\2", re.DOTALL)


def statements(root: Node, language: Language) -> list[Node]:
    """A file's top-level nodes, without its comments."""
    return [part for part in _parts(root, language) if not isinstance(part, bytes)]


def tokens(nodes: Sequence[Node], language: Language, without: Node | None = None) -> Iterator[bytes]:
    # A stack, not recursion: a long chain of `+` is deeper than Python allows.
    stack: list[Node | bytes] = list(reversed(nodes))
    while stack:
        item = stack.pop()
        if isinstance(item, bytes):
            yield item
        elif without is not None and item == without:
            continue
        elif item.is_named and _is_literal(item.type):
            yield _literal(item, language)
        elif item.child_count == 0:
            yield _leaf(item)
        else:
            parts = _parts(item, language)
            stack.extend([_CLOSE, *reversed(parts), _OPEN] if len(parts) > 1 else parts)


@cache
def _is_literal(kind: str) -> bool:
    return bool(_LITERAL.search(kind))


def _parts(node: Node, language: Language) -> list[Node | bytes]:
    """A node's children, without those that only a formatter or a reader cares about."""
    kind = node.type
    optional = _optional(kind, language)
    if kind in _ENCLOSING and _encloses_one(node):
        optional |= {"(", ")"}
    if kind == "block" and language.name == "rust" and _only_wraps(node):
        optional |= {"{", "}"}
    children: list[Node | bytes] = []
    types = []
    for child in node.children:
        type = child.type
        if type not in optional and not (_may_be_remark(type) and _is_remark(child, language)):
            children.append(child)
            types.append(type)

    last = len(types) - (2 if types[-1:] and types[-1] in ")]}>" else 1)
    # `x[1,]` is not `x[1]`, and JavaScript's `[a,,]` has a hole.
    trailing_comma = last > 0 and types[last] == "," and types[last - 1] not in (",", "[")
    if trailing_comma and (kind != "subscript" or types.count(",") > 1):
        del children[last]
    if kind == "union_type" and types[0] == "|":
        del children[0]
    if language.name == "python" and kind in _PYTHON_TUPLES:
        return [b"(", *children, b")"]
    return children


@cache
def _optional(kind: str, language: Language) -> frozenset[str]:
    """The kinds of children that never count in a node of one kind."""
    optional = {"line_continuation", "\n"}
    if language.name == "c#":  # marks for folding in an editor; the grammar leaves their `#` outside them
        optional.update(("#", "preproc_region", "preproc_endregion"))
    if language.optional_semicolons and kind not in _SEMICOLON_MATTERS:
        optional.add(";")
    if kind in _OPTIONAL_COMMAS:
        optional.add(",")
    if kind in _OPTIONAL_PARENTHESES:
        optional.update("()")
    if kind == "function_definition" and language.name == "shell":
        optional.update(("function", "(", ")"))
    return frozenset(optional)


def _encloses_one(node: Node) -> bool:
    """`for (x) in` in Python, and `(x) =>` in JavaScript."""
    if node.type == "formal_parameters":
        return _is_in(node, "arrow_function")
    return node.child_count == 3


def _only_wraps(node: Node) -> bool:
    """The braces that rustfmt puts round a match arm or a closure once it no longer fits its line."""
    if not _is_in(node, "match_arm", "closure_expression"):
        return False
    inside = [child for child in node.named_children if not child.is_extra]
    return len(inside) == 1 and not (inside[0].text or b"").endswith(b";")


def _is_in(node: Node, *kinds: str) -> bool:
    return node.parent is not None and node.parent.type in kinds


@cache
def _may_be_remark(kind: str) -> bool:
    return bool(_REMARK.search(kind))


def _is_remark(node: Node, language: Language) -> bool:
    kind = node.type
    if kind == "expression_statement" and language.name == "python":  # a docstring
        return node.child_count == 1 and node.children[0].type == "string"
    if kind == "empty_statement":  # the `;` that guards a line starting with `(`
        return _is_in(node, "statement_block", "program")
    if kind == "argument_list":  # class Name():
        return node.child_count == 2 and _is_in(node, "class_definition")
    if kind == "arguments":  # new Date()
        return node.child_count == 2 and _is_in(node, "new_expression")
    if kind == "jsx_expression":  # {/* a comment */}
        return all("comment" in child.type for child in node.named_children)
    return "comment" in kind or (kind == "jsx_text" and not _leaf(node))


def _leaf(node: Node) -> bytes:
    text = node.text or b""
    if node.type in _PROSE:
        return b" ".join(text.replace(b"\\\n", b" ").split())
    return _number(text.lower(), node.type) if node.type in _NUMBERS else text


def _number(text: bytes, kind: str) -> bytes:
    """`.50` is `0.5`. `1.` is `1` only where the grammar has one kind of number."""
    parts = _DECIMAL.fullmatch(text)
    if parts is None:
        return text
    fraction = (parts[2] or b"").rstrip(b"0")
    point = b"." + fraction if fraction or (kind == "float" and not parts[3]) else b""
    return (parts[1] or b"0") + point + (b"e" + parts[3].lstrip(b"+") if parts[3] else b"")


def _literal(node: Node, language: Language) -> bytes:
    """A string's value, whichever quotes it has and however it is split over lines."""
    if (
        language.name in _SCRIPTS
        and (name := (node.text or b"")[1:-1]).decode("latin-1").isidentifier()
        and _is_key(node)
    ):
        return name  # {"a": 1} is {a: 1}
    pieces = node.named_children if node.type == "concatenated_string" else [node]
    texts = (piece.text or b"" for piece in pieces if "comment" not in piece.type and not piece.is_extra)
    return b'"' + b"".join(_unquoted(text, language) for text in texts)


def _is_key(node: Node) -> bool:
    return node.parent is not None and node in map(node.parent.child_by_field_name, ("key", "name"))


def _plain_escape(escape: re.Match[bytes]) -> bytes:
    """A quote needs no backslash, and the case of a character's digits or name doesn't count."""
    return escape[1] or (escape[0][:2] + escape[0][2:].lower() if escape[2] else escape[0])


def _unquoted(text: bytes, language: Language) -> bytes:
    quoted = _QUOTED.fullmatch(text) if language.equal_quotes else None
    # Ruby's quotes differ once there is something to escape or to interpolate.
    if quoted is None or (language.name == "ruby" and re.search(rb"\\|#[{@$]", text)):
        return text
    prefix, value = quoted[1].lower(), quoted[3]
    value = value.replace(b"\\", b"\\\\") if b"r" in prefix else _ESCAPE.sub(_plain_escape, value)
    if b"f" in prefix:
        value = re.sub(rb"\{[^{}]*\}", lambda field: field[0].replace(b'"', b"'"), value)
    else:
        value = value.replace(b"{", b"{{").replace(b"}", b"}}")
    return b"\x01" + value if prefix.strip(b"fru") else value
