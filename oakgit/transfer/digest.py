"""The most important memories, one line each, as a marked block of an agent's instruction file."""

import re
from collections import Counter
from collections.abc import Sequence

from oakgit import redaction
from oakgit.context.notes import BYTES_PER_TOKEN
from oakgit.errors import OakError, UsageError
from oakgit.prose import shorten
from oakgit.records.adoption import caveat
from oakgit.records.model import Record
from oakgit.records.titles import one_line
from oakgit.transfer.markdown import outline

BEGIN, END = "<!-- oak digest: begin -->", "<!-- oak digest: end -->"

_HEADINGS = {
    "gotcha": "Gotchas",
    "decision": "Decisions",
    "trade_off": "Trade-offs",
    "bug_fix": "Fixed bugs",
    "discovery": "Discoveries",
}
_INTRO = "## Team knowledge\n\nFrom `oak export`. `oak show ID` has the rest of a record.\n"


def block(records: Sequence[Record], max_tokens: int) -> tuple[str, int]:
    """The block, and how many memories fit in it. The same records, oldest first, give the same text."""
    budget, spent = max_tokens * BYTES_PER_TOKEN, len(f"{BEGIN}\n{_INTRO}{END}\n")
    if budget < spent:
        raise UsageError(f"A digest needs at least {spent // BYTES_PER_TOKEN + 1} tokens.")
    confirmations = Counter(id for record in records for id in record.confirms)
    present = {record.id for record in records}
    candidates = [
        record
        for record in reversed(records)
        if record.type in _HEADINGS and not present.intersection(record.confirms) - {*record.resembles}
    ]
    order = list(_HEADINGS)
    candidates.sort(
        key=lambda record: (-record.importance - confirmations[record.id], order.index(record.type))
    )
    chosen: dict[str, list[str]] = {type: [] for type in _HEADINGS}
    for record in candidates[:max_tokens]:
        line = _line(record)
        heading = "" if chosen[record.type] else f"\n### {_HEADINGS[record.type]}\n\n"
        cost = len((heading + line).encode())
        if spent + cost <= budget:
            spent += cost
            chosen[record.type].append(line)
    groups = [f"\n### {_HEADINGS[type]}\n\n{''.join(lines)}" for type, lines in chosen.items() if lines]
    return f"{BEGIN}\n{_INTRO}{''.join(groups)}{END}\n", sum(map(len, chosen.values()))


def _gist(body: str) -> str:
    """The first paragraph of prose. In a decision record, the first under the heading "Decision"."""
    sections = outline.sections(body)
    titles = [outline.label(section.title) for section in sections]
    first = next((n for n, title in enumerate(titles) if title in ("decision", "decision outcome")), 0)
    text = "\n\n".join("\n".join(section.lines) for section in sections[first:])
    paragraphs = [part.strip() for part in text[:4000].split("\n\n")]
    return " ".join(min(filter(None, paragraphs), key=_is_aside, default="").split())


def _line(record: Record) -> str:
    gist = _gist(record.body)
    text = gist if gist.startswith(record.title.rstrip("…")) else f"{record.title}: {gist}".removesuffix(": ")
    text = shorten(redaction.mask(text)[0], 240)
    line = f"- {text} ({', '.join(filter(None, [caveat(record), *record.files[:2], record.id]))})"
    # A record's words must not end the block, or be an agent's `@file` include.
    return re.sub(r"(?<!\w)@(?=\S)", r"\\@", one_line(line).replace("<!--", "&lt;!--")) + "\n"


def _is_aside(paragraph: str) -> bool:
    """A table, HTML, a quotation, a list, or a field such as `Status: accepted`."""
    is_field = re.match(r"\W*\w+\W*: ", paragraph) and not paragraph.endswith((".", "!", "?"))
    return bool(is_field or re.match(r"[|<>]|-[ -]", paragraph))


def put(name: str, page: str, block: str) -> str:
    """The page with its block replaced or, if it has none, added."""
    newline = "\r\n" if "\r\n" in page else "\n"
    block = block.replace("\n", newline)
    before, begun, rest = page.partition(BEGIN)
    if not begun:
        ended = page if page.endswith("\n") else page + newline
        return ended + newline + block if page else block
    if END not in rest:
        raise OakError(f"{name} has {BEGIN} and no {END}. Mend or remove the block.")
    return before + block.removesuffix(newline) + rest.partition(END)[2]
