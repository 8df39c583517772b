"""One version of a file, from a checkout or a blob, parsed only as far as it is asked about."""

from __future__ import annotations

import codecs
import re
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from oakgit.code.definitions import Definition, dotted, find_definitions, last_name, text_of
from oakgit.code.languages import grammar, import_query, language_of

if TYPE_CHECKING:
    from tree_sitter import Node

Lines = tuple[int, int]
"""The first and the last, counted from 1."""

MAX_SOURCE_BYTES = 1 << 20
IMPORT = re.compile(r"(?m)^\W*(?:import|from|use|mod|include|require\w*)\b(?:.*[{(]\n[\w\s,]*[})])?.*")
_LONGEST_DECLARATION = 300
_KEYWORDS = (
    "def|class|module|struct|enum|union|trait|interface|record|object|type|typedef|fn|fun|func|function|"
    "const|let|var|val|static|define|macro_rules!|TABLE|VIEW|FUNCTION"
)
_BEFORE_A_NAME = r"(?:(?!\b(?:return|new|await|import|if|throw|raise|assert|yield)\s)[^=(#/])*"
"""Modifiers and a type. What follows the name may hold those words, as a function on one line does."""
_COMMENT = re.compile(r"(?m)^[ \t]*(?://|/\*|\*(?=[ /]|$)|#(?=[ #]|$)|<!--|-- ).*|[ \t](?://|#) .*")
_IMPORTED_TYPE = re.compile(rb"""\bimport\(\s*(["'])[^"'\n]*\1\s*\)(?=\.[\w.]+[<\[]|>)""")


class Source:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.binary = b"\0" in data[:8000]  # git's own test
        self.data = data if self.binary else data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        self.language = None if self.binary or len(data) > MAX_SOURCE_BYTES else language_of(path, self.data)

    @cached_property
    def lines(self) -> list[str]:
        # Not splitlines(): git and tree-sitter don't end a line at a form feed.
        return self.data.decode(errors="replace").removesuffix("\n").split("\n")

    @cached_property
    def code(self) -> str:
        """The text without its comments, as far as that can be told without parsing."""
        text = "" if self.binary or len(self.data) > MAX_SOURCE_BYTES else self.data.decode(errors="replace")
        return text if self.path.endswith((".md", ".mdx")) else _COMMENT.sub("", text)

    @cached_property
    def words(self) -> list[str]:
        """Those of `code`, in order. Imports are left out, since they change whenever a file moves."""
        return re.findall(r"\w+", IMPORT.sub("", self.code))

    @cached_property
    def word_positions(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for position, word in enumerate(self.words):
            found.setdefault(word, []).append(position)
        return found

    @cached_property
    def tree(self) -> Node | None:
        if self.language is None:
            return None
        from tree_sitter import Parser

        parser = Parser(grammar(self.language))
        root = parser.parse(self.data).root_node
        if root.has_error and self.language.name == "typescript":
            # The grammar can't read `import("x").Y<Z>`, so the import becomes a name of the same length.
            data = _IMPORTED_TYPE.sub(lambda found: re.sub(rb"\W", b"_", found[0]), self.data)
            return root if data == self.data else parser.parse(data).root_node
        return root

    @cached_property
    def definitions(self) -> list[Definition]:
        """What the file defines outside its functions."""
        return find_definitions(self.tree, self.language) if self.tree and self.language else []

    @cached_property
    def _with_locals(self) -> list[Definition]:
        return find_definitions(self.tree, self.language, local=True) if self.tree and self.language else []

    def find(self, symbol: str, *, everywhere: bool = False) -> list[Definition]:
        """The definitions that a symbol names: several for overloads, or for `run` in two classes.

        A top-level `run` hides the methods of that name, unless asked for `everywhere`.
        """
        symbol = dotted(symbol)
        if self.language is None:
            return [] if self.binary else self._block(symbol)
        if last_name(symbol).encode() not in self.data:
            return []
        found = _named(self.definitions, symbol) or _named(self._with_locals, symbol)
        exact = [each for each in found if each.symbol == symbol]
        return exact if exact and not everywhere else found

    def definition_at(self, *lines: int) -> Definition | None:
        """The innermost definition, with its comment, that holds the first of these lines that any holds."""
        holding = (each for line in lines for each in self.definitions[::-1] if each.top <= line <= each.end)
        return next(holding, None)

    def declares(self, name: str) -> bool:
        """Whether some line looks like the declaration of a name."""
        return any(declares(name, line) for line in self.lines if name in line)

    def masked(self) -> Source:
        """The file without the secrets that are written in it, and with every line where it was."""
        from oakgit import redaction

        text = self.data.decode(errors="replace")
        spans = redaction.find(text)
        for start, end, _ in reversed(spans):
            text = text[:start] + redaction.MASK + "\n" * text.count("\n", start, end) + text[end:]
        return Source(self.path, text.encode()) if spans else self

    def imports(self) -> list[str]:
        """What the file imports, as it spells it: `os.path`, `./util`, `serde::de`, `stdio.h`."""
        if self.tree is None or self.language is None:
            return []
        from tree_sitter import QueryCursor

        names = []
        for _, captured in QueryCursor(import_query(self.language)).matches(self.tree):
            name = text_of(captured["module"][0]).strip("\"'`<>")
            for member in captured.get("member", ()):  # which may be a module itself
                joint = "::" if self.language.name == "rust" else "" if name.endswith(".") else "."
                name += joint + text_of(member)
            names.append(re.split(r"::[{*]|::self\b|\s", name)[0])
        return list(dict.fromkeys(names))

    def _block(self, symbol: str) -> list[Definition]:
        """Without a grammar: a markdown section, or a declaration and what is indented under it."""
        markdown = self.path.endswith((".md", ".mdx"))
        heading = re.compile(r"#+\W+" + r"\W+".join(re.findall(r"\w+", symbol)) + r"\W*$", re.IGNORECASE)
        opens = heading.match if markdown else partial(declares, last_name(symbol))
        start = next((number for number, line in enumerate(self.lines, 1) if opens(line)), None)
        if start is None:
            return []
        depth = _heading_level if markdown else _indent
        end, outer = start, depth(self.lines[start - 1])
        fenced = False
        for number, line in enumerate(self.lines[start:], start + 1):
            fenced ^= markdown and line.startswith("```")
            if not line.strip():
                continue
            continues = fenced or (not markdown and depth(line) == outer and line.lstrip()[0] in "{})]-\t")
            if depth(line) <= outer and not continues:
                break
            end = number
        return [Definition(symbol, "block", start, end, start)]


def declares(name: str, line: str) -> bool:
    """Whether a line may declare a name, in any language: a quick test before parsing."""
    line, start = line[:_LONGEST_DECLARATION], -1
    while (start := line.find(name, start + 1)) >= 0:
        for before, after in _declarations():
            if after.match(line, start + len(name)) and before.fullmatch(line, 0, start):
                return True
    return False


@cache
def _declarations() -> list[tuple[re.Pattern[str], re.Pattern[str]]]:
    """What stands before and after a declared name. A pattern for each name would be slow to compile."""
    forms = (
        (rf".*\b(?:{_KEYWORDS})\s+(?:\([^)]*\)\s*|self\.)?", r"(?![\w-])"),
        (rf"{_BEFORE_A_NAME}(?<![\w.-])", r"[\"']?\s*(?:<.*>)?[(=:{]"),
        (r"[\w.\s]+\.", r"\s*=\s*(?:async|function|\()"),
        (r"\}\s*", ";"),
    )
    return [(re.compile(before), re.compile(after)) for before, after in forms]


def is_compound(name: str) -> bool:
    """Whether a name is of several words, as `refresh_token` and `TokenStore` are, and so unlike prose."""
    return re.search(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}", name) is not None


def _named(definitions: list[Definition], symbol: str) -> list[Definition]:
    return [each for each in definitions if f".{each.symbol}".endswith(f".{symbol}")]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _heading_level(line: str) -> int:
    heading = re.match(r"(#+)\s", line)
    return len(heading[1]) if heading else 7
