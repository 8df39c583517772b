"""The rows of one of OAK's SQL dumps, which are parsed and never executed."""

import re
from collections.abc import Iterator
from typing import Any

from oakgit.errors import FileError

Row = dict[str, Any]

_GAP = re.compile(r"(?:\s++|--[^\n]*+|/\*(?:[^*]|\*(?!/))*+\*/)*+")
_INSERT = re.compile(
    r"""INSERT\s++(?:OR\s++\w++\s++)?INTO\s++"?(\w++)"?\s*+\(([\w\s,"]++)\)\s*+VALUES\s*+\(""", re.IGNORECASE
)
_VALUE = re.compile(
    r"\s*+(?:'(?P<text>(?:[^']++|'')*+)'|(?P<whole>[-+]?\d{1,19}+(?![.eE\d]))"
    r"|(?P<real>[-+]?[\d]++\.?\d*+(?:[eE][-+]?\d++)?)|NULL)\s*+(?P<after>,|\)\s*+;)",
    re.IGNORECASE | re.ASCII,
)
_NEXT_INSERT = re.compile(r"^INSERT\s", re.MULTILINE | re.IGNORECASE)


def rows(name: str, text: str) -> Iterator[tuple[str, Row] | FileError]:
    """Each row with its table's name, and an error in place of each statement that is no such row."""
    position, line, counted = 0, 1, 0
    while (gap := _GAP.match(text, position)) and (position := gap.end()) < len(text):
        try:
            table, row, position = _statement(text, position)
        except ValueError as error:
            line += text.count("\n", counted, position)
            counted = position
            yield FileError(name, line, str(error))
            following = _NEXT_INSERT.search(text, position + 1)
            position = following.start() if following else len(text)
        else:
            yield table, row


def _statement(text: str, position: int) -> tuple[str, Row, int]:
    insert = _INSERT.match(text, position)
    if not insert:
        raise ValueError("not an INSERT of one row, which is all that a dump holds")
    columns = re.findall(r"\w+", insert[2].lower())
    values: list[str | int | float | None] = []
    position = insert.end()
    while value := _VALUE.match(text, position):
        position = value.end()
        if value["text"] is not None:
            values.append(value["text"].replace("''", "'"))
        elif value["whole"]:
            values.append(int(value["whole"]))
        else:
            values.append(float(value["real"]) if value["real"] else None)
        if value["after"] != ",":
            if len(values) != len(columns):
                raise ValueError(f"{len(values)} values for {len(columns)} columns")
            return insert[1].lower(), dict(zip(columns, values, strict=True)), position
    raise ValueError("the row is cut short, or has a value that is not text, a number or NULL")
