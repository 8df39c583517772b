"""Find secrets in text and mask them.

A secret is recognised in one of three ways:

- `formats`: it has a vendor's prefix, or a fixed place such as a URL's password.
- `assigned`: it is the value given to a name such as `password`, so even a plain word counts.
- `nearby`: it looks random or like a password, and stands near such a name.

`names` finds those names, `values` tells how random a value is, and `secret_files` knows files like `.env`.

Every hook runs this, so the package imports only `re`, and compiles a pattern only when a substring test says
that it could match. Every pattern looks a bounded distance or consumes what it reads, so time is linear.
"""

from __future__ import annotations

import re

from oakgit.redaction import assigned, formats, names, nearby

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Span = tuple[int, int, str]

MASK = "[REDACTED]"

# Each is replaced by one character, so offsets stay true.
_LOOKALIKES = (("\xa0", " "), ("\u2007", " "), ("\u2009", " "), ("\u202f", " "), ("\u3000", " "), ("：", ":"))
# What a record keeps after an anchor, which may well be `login.py#check_password`.
_FINGERPRINT = r'^.?: "?(?:[a-f\d]{10}|\d+x\d+-[a-f\d]{4})-[a-f\d]{10}(?: chosen| inferred)?$'
_MOST_PASSES = 4


def find(text: str) -> list[Span]:
    """Start, end and kind of each secret, in order and never overlapping."""
    for odd, plain in () if text.isascii() else _LOOKALIKES:
        text = text.replace(odd, plain)
    lower = text.replace("İ", "I").lower()  # İ is the one letter whose lower case is longer
    words, named = nearby.unusual_words(text), names.find(text, lower)
    found = [
        *formats.tokens(text, words),
        *formats.places(text, lower),
        *assigned.secrets(text, named),
        *nearby.secrets(text, words, named),
    ]
    spans: list[Span] = []
    for start, end, kind in sorted(found, key=lambda span: span[0]):
        if re.search(_FINGERPRINT, text[max(0, start - 3) : end]):
            continue
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]), spans[-1][2])
        else:
            spans.append((start, end, kind))
    return spans


def is_in_name(name: str) -> bool:
    """Whether an id or a file's name holds a vendor's token. Looking random says nothing about a name."""
    return any(formats.tokens(name, nearby.unusual_words(name)))


def mask(text: str, title: str = "") -> tuple[str, list[str]]:
    """The text with each secret replaced, and the kinds found, each once. Its `title` may name a secret."""
    kinds: list[str] = []
    heading = f"# {title}\n\n" if title else ""
    # Masking shortens a line, which can bring one more secret near a name.
    for _ in range(_MOST_PASSES):
        spans = [
            (start - len(heading), end - len(heading), kind) for start, end, kind in find(heading + text)
        ]
        if not (spans := [(max(start, 0), end, kind) for start, end, kind in spans if end > 0]):
            break
        starts, ends, found = zip(*spans, strict=True)
        text = MASK.join(text[end:start] for end, start in zip((0, *ends), (*starts, None), strict=True))
        kinds += found
    return text, list(dict.fromkeys(kinds))


def mask_all(value: Any) -> tuple[Any, list[str]]:
    """`mask` through dicts, lists and tuples. A value counts as assigned to its key, `--flag` or name."""
    kinds: list[str] = []

    def visit(item: Any, name: str = "") -> Any:
        if isinstance(item, dict):
            return {visit(key): visit(inner, _field_name(item, str(key))) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            flags = [inner if isinstance(inner, str) and inner.startswith("--") else name for inner in item]
            items = list(map(visit, item, [name, *flags]))
            return items if isinstance(item, list) else tuple(items)
        if not isinstance(item, str | int) or isinstance(item, bool):
            return item
        masked, found = mask(str(item))
        if _may_name_a_secret(name):
            # A field is judged like the same assignment in a text. A scheme such as Basic may come first.
            lead = f'{name}: "'
            for start, _, kind in find(lead + re.sub(r'["\\\n]', "'", masked[:200]))[:1]:
                if 0 <= start - len(lead) <= len("Bearer "):
                    masked, found = masked[: start - len(lead)] + MASK, [*found, kind]
        kinds.extend(found)
        return masked if found else item

    return visit(value), list(dict.fromkeys(kinds))


def _may_name_a_secret(name: str) -> bool:
    return any(cue in name.lower() for cue in (*names.SECRET_CUES, "cookie"))


def _field_name(fields: dict[Any, Any], key: str) -> str:
    """The key, or for the value of a pair such as `{"name": "DB_PASSWORD", "value": ...}` the pair's name."""
    if key.lower().endswith("value") and not _may_name_a_secret(key):
        for label in ("name", "key", "Name", "Key", "NAME", "KEY"):
            if isinstance(name := fields.get(key[: -len("value")] + label), str):
                return name[-100:]
    return key
