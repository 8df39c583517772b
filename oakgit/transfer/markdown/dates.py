"""Finding a date in a document's words, in English and other languages."""

import re

from oakgit import parsing

# How each month's name starts in German, Dutch, the Romance and Nordic languages, Polish and Russian.
_MONTHS = (
    *("j[aä]n|ene|gen|stycz|янв", "f[eé][bv]|lut|фев", "m[aä]r|maa|мар", "a[bpv]r|kwie|апр"),
    *("ma[yijg]|mei|ма[йя]", "jun|juin|giu|czerw|июн", "jul|juil|lug|lip|июл", "aug|ago|ao[uû]|sierp|авг"),
    *("se[pt]|wrze|сен", "o[ckut]t|paźd|окт", "nov|listop|ноя", "d[eéi][cz]|grud|дек"),
)
_DAY_FIRST = re.compile(r"(?<!\d)(\d\d?)(?:\.|er|º)? (?:de )?([^\W\d]{3,12})\.?,? (?:del? )?(\d{4})")
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?(?!\d)|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?(?:st|nd|rd|th)?[ -][a-z]{3,9},?[ -]\d{4}|[a-z]{3,9} \d\d?(?:st|nd|rd|th)?,? \d{4}",
    re.IGNORECASE,
)


def mentioned(text: str) -> str | None:
    """The date that `text` is, or else the first that it mentions, as a UTC timestamp."""
    numeric = _DAY_FIRST.sub(_in_numbers, _EAST_ASIAN.sub(r"\1-\2-\3", text[:200]))
    for candidate in (text, *_DATE.findall(numeric)[:1]):
        try:
            return parsing.instant(candidate)
        except ValueError:
            continue
    return None


def _in_numbers(date: re.Match[str]) -> str:
    months = [number for number, start in enumerate(_MONTHS, 1) if re.match(start, date[2].lower())]
    return f"{date[3]}-{months[0]}-{date[1]}" if months else date[0]
