"""Text helpers that every interface needs."""

import re

FORMULA = r"\s*[-=+@＝＋－＠]|[\t\r]"
"""How a cell starts that a spreadsheet would run. A leading `'` keeps it text."""


def shorten(text: str, length: int) -> str:
    """One line of at most `length` characters, cut between words where it has any."""
    text = " ".join(text.split())
    if len(text) <= length:
        return text
    kept = text[:length].rpartition(" ")[0]
    return (kept if len(kept) > length // 2 else text[: length - 1]).rstrip(" ,;:") + "…"


def after_title(title: str, text: str) -> str:
    """What to print under a title: the text, less the start that the title was taken from."""
    flat, start = " ".join(text.split()), title.removesuffix("…")
    if not flat.startswith(start):
        return text
    rest = flat[len(start) :]
    if start != title:
        return f"…{rest.lstrip(' ,;:')}" if rest else ""
    return rest.lstrip(" .:!?。") if not rest or rest[0] in ".:!?。" else text


def unquoted(text: str) -> str:
    """Prose as a query, in which quotation marks would demand an exact phrase."""
    return re.sub('["“”]', " ", text)


def counted(number: int, noun: str) -> str:
    """As in `1 memory`, `2 branches` and `1,200 memories`."""
    if number == 1:
        return f"1 {noun}"
    if re.search(r"[^aeiou]y$", noun):
        return f"{number:,} {noun[:-1]}ies"
    return f"{number:,} {noun}{'es' if noun.endswith(('ch', 'sh', 's', 'x')) else 's'}"
