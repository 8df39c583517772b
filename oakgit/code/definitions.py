"""The functions, types and variables that a syntax tree defines."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING

from oakgit.code.languages import Language

if TYPE_CHECKING:
    from tree_sitter import Node

# Nodes that belong to the one definition inside them: its decorators, `export`, `const`, its modifiers.
_WRAPPERS = frozenset(
    [
        "decorated_definition",
        "export_statement",
        "ambient_declaration",
        "template_declaration",
        "expression_statement",
        "lexical_declaration",
        "variable_declaration",
        "field_declaration",
        "constant_declaration",
        "declaration",
        "declaration_command",
        "type_declaration",
        "const_declaration",
        "var_declaration",
    ]
)
# Some grammars put these before a definition rather than inside it.
_PREFIXES = frozenset({"attribute_item", "decorator"})
_FUNCTION_VALUES = frozenset({"arrow_function", "function_expression", "generator_function"})
_BODIES = _FUNCTION_VALUES | {"lambda_expression", "func_literal", "do_block", "static_initializer"}
_IMPORTS = frozenset({"import_declaration", "import_statement", "import_from_statement", "use_declaration"})
"""These define nothing, and hold most of the nodes outside a file's functions."""
_MOST_COMMENTS = 100  # each step back to a sibling costs a walk over all those before it
_NAME_FIELDS = ("name", "declarator", "left", "property", "key", "type")
_VALUE_FIELDS = ("value", "right", "body", "type")
_LISTS = {
    *("array", "array_expression", "array_initializer", "initializer_list", "list", "set", "tuple"),
    *("dictionary", "hash", "literal_value", "object"),
    *("block", "class_body", "field_declaration_list", "interface_body", "object_type", "union_type"),
    *("enum_body", "enum_member_declaration_list", "enum_variant_list", "enumerator_list"),
}
"""The nodes that hold the members of a collection or a type."""
_NOT_MEMBERS = re.compile("comment|attribute_item|decorator")
MEMBER = re.compile(r"[A-Za-z_]\w*(?:[.:-]\w+)*")
_NAME = re.compile(r"(?:[\w$]+\.)*(?:[#~]?[\w$-]+[?!=]?|operator\W+|\W{1,3})")
_NOISE = re.compile(r"^(?:module\.)?exports\.|prototype\.|<.*>(?=\.|$)|\[\w.*\]|^[&*]+(?=\w)")
_COMMENT_MARKS = re.compile(r"^\s*(?:/\*+|\*+/?|//+!?|#+)|\*+/\s*$|</?\w+[^>]*>", re.MULTILINE)


@dataclass(frozen=True)
class Definition:
    symbol: str
    """The name, after those of the definitions around it: `Session.refresh`."""
    kind: str
    start: int
    """The first line, counting decorators but not the comment above."""
    end: int
    top: int
    """The first line of the comment above, else `start`."""
    summary: str = ""
    """The first sentence of its docstring or comment."""
    nodes: tuple[Node, ...] = field(default=(), compare=False, repr=False)
    name_node: Node | None = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        return self.symbol.rpartition(".")[2]

    @property
    def is_signature(self) -> bool:
        """Whether it is a function with no body: Python's `...`, or a TypeScript signature."""
        own = self.name_node.parent if self.name_node and self.kind == "function" else None
        return own is not None and (own.type.endswith("_signature") or text_of(own).endswith("..."))

    @property
    def parameters(self) -> list[str] | None:
        """The names of a function's required parameters. None if the grammar doesn't list them."""
        own = self.name_node.parent if self.name_node else None
        own = own and (own.child_by_field_name("value") or own)
        listed = own and own.child_by_field_name("parameters")
        return listed and [_parameter(each) for each in listed.named_children if _is_required(each)]

    @cached_property
    def members(self) -> list[str]:
        """What a type or a constant lists: its fields, variants, keys or items."""
        own = self.name_node.parent if self.name_node and self.kind != "function" else None
        node = own and next(filter(None, map(own.child_by_field_name, _VALUE_FIELDS)), None)
        # The list may be inside a call or a cast, as in `new Set([...])` and `[...] as const`.
        while node and node.named_child_count and node.type not in _LISTS:
            node = max(node.named_children, key=lambda child: child.end_byte - child.start_byte)
        return sorted({_member(each) for each in _items(node)}) if node else []


def find_definitions(root: Node, language: Language, *, local: bool = False) -> list[Definition]:
    """Definitions in the order written. Looking inside functions (`local`) is several times slower."""
    kinds = _kinds(language)
    found = []
    stack = [(root, "", False)]
    while stack:
        node, scope, in_function = stack.pop()
        kind = _kind(node, kinds[node.type], in_function) if node.type in kinds else None
        if kind and (name_node := _name_node(node)) and (name := _name(node, name_node)):
            scope = f"{scope}.{name}" if scope else name
            if kind != "scope":
                found.append(_definition(node, name_node, scope, kind))
            if kind == "function" and not local:
                continue
        in_function = kind != "type" and (in_function or kind == "function" or node.type in _BODIES)
        inner = (child for child in node.named_children if child.child_count and child.type not in _IMPORTS)
        stack += reversed([(child, scope, in_function) for child in inner])
    return found


def dotted(symbol: str) -> str:
    """One spelling for `Session::refresh`, `Session#refresh` and `Session.refresh()`."""
    return re.sub(r"::|(?<=\w)#", ".", symbol.removesuffix("()"))


def last_name(symbol: str) -> str:
    return dotted(symbol).rpartition(".")[2]


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


@cache
def _kinds(language: Language) -> dict[str, str]:
    return {type_: kind for kind, types in language.definitions.items() for type_ in types.split()}


def _kind(node: Node, kind: str, in_function: bool) -> str | None:
    if node.type.endswith("_specifier") and not node.child_by_field_name("body"):
        return None  # `struct point p;` uses the type
    if kind != "variable":
        return kind
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if value and value.type in _FUNCTION_VALUES:
        return "function"
    if value and value.type == "class":
        return "type"
    imported = value and value.type.endswith("_expression") and text_of(value).startswith("require(")
    return None if in_function or imported or node.type == "pair" else kind


def _name_node(node: Node) -> Node | None:
    name = next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)
    while name and name.type.endswith("declarator"):  # C wraps a name in its pointers and parameters
        name = name.child_by_field_name("declarator") or _first_child(name)
    return name


def _is_required(parameter: Node) -> bool:
    optional = re.search("optional|default|assignment|separator|comment", parameter.type)
    return not (optional or parameter.child_by_field_name("value"))


def _parameter(node: Node) -> str:
    """Its name, without a type or a default. One that is destructured has no name."""
    fields = ("pattern", "name", "declarator", "left")
    own = next(filter(None, map(node.child_by_field_name, fields)), node)
    name = re.match(r"(?:[&*.]|mut )*([\w$]+)", text_of(own))
    return name[1] if name else "_"


def _items(node: Node) -> list[Node]:
    """A union nests: `a | b | c` is `(a | b) | c`."""
    inner = [child for child in node.named_children if not _NOT_MEMBERS.search(child.type)]
    inner = inner[1:] if node.parent and _docstring(node.parent) else inner
    return [each for child in inner for each in (_items(child) if child.type == "union_type" else [child])]


def _member(node: Node) -> str:
    name = MEMBER.search(text_of(_name_node(node) or node))
    return name[0] if name else "_"


def _name(node: Node, name_node: Node) -> str | None:
    name = dotted(text_of(name_node).strip("'\""))
    if receiver := node.child_by_field_name("receiver"):  # Go: func (s *Server[T]) Run()
        owner = re.search(r"(\w+)(?:\[.*\])?\s*\)$", text_of(receiver))
        name = f"{owner[1]}.{name}" if owner else name
    name = _NOISE.sub("", name)
    return name if _NAME.fullmatch(name) and name != "module.exports" else None


def _definition(node: Node, name_node: Node, symbol: str, kind: str) -> Definition:
    nodes = [node]
    while (parent := nodes[0].parent) and parent.type in _WRAPPERS:
        if sum(child.type == nodes[0].type for child in parent.named_children) > 1:
            break
        nodes = [parent]
    comments: list[Node] = []
    first = nodes[0]
    while len(comments) < _MOST_COMMENTS and (before := _before(first)):
        if before.type in _PREFIXES:
            nodes.insert(0, before)
        elif _is_comment_on(before, first):
            comments.insert(0, before)
        else:
            break
        first = before
    doc = _docstring(node) or _COMMENT_MARKS.sub("", "\n".join(text_of(c).rstrip() for c in comments))
    start, top = nodes[0].start_point.row + 1, first.start_point.row + 1
    return Definition(symbol, kind, start, _last_line(nodes[-1]), top, _summary(doc), tuple(nodes), name_node)


def _before(node: Node) -> Node | None:
    # Ruby and Python keep the comment above a body's first statement outside that body.
    parent = node.parent
    opens_body = parent is not None and parent.start_byte == node.start_byte
    return parent.prev_named_sibling if parent and opens_body else node.prev_named_sibling


def _is_comment_on(comment: Node, node: Node) -> bool:
    gap = node.start_point.row - _last_line(comment)
    if "comment" not in comment.type or not (gap == 0 or (gap == 1 and text_of(comment).startswith("/**"))):
        return False
    before = comment.prev_sibling
    return before is None or _last_line(before) <= comment.start_point.row  # else it ends another's line


def _last_line(node: Node) -> int:
    row, column = node.end_point
    return row + 1 if column else row  # some nodes take their line end with them


def _first_child(node: Node) -> Node | None:
    return node.named_child(0) if node.named_child_count else None


def _docstring(node: Node) -> str:
    body = node.child_by_field_name("body")
    first = _first_child(body) if body and body.type == "block" else None
    string = _first_child(first) if first and first.type == "expression_statement" else None
    return text_of(string).lstrip("rRuU").strip("'\"") if string and string.type == "string" else ""


def _summary(doc: str) -> str:
    sentence = re.split(r"\n\s*\n|(?<=\w\w\.)\s|\n\s*[:@]\w", doc.strip(), maxsplit=1)[0]
    return " ".join(sentence.split())[:200]
