"""Parsing values as people write them. Each parser raises ValueError with a cause that can be shown.

A "stamp" is a time as oak stores it: `2027-01-04T09:12:30Z`.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime, timedelta

_DATE_LAYOUTS = ("%Y %m %d", "%d %m %Y", "%d %b %Y", "%b %d %Y", "%Y %b %d")
_MONTH = re.compile(r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*", re.I)
_CLOCK = re.compile(
    r"[ T]+(?:at )?(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)? ?(?:z|utc|gmt)?([+-]\d\d(?::?\d\d)?)?$",
    re.I,
)
_WEEKDAY_OR_ORDINAL = re.compile(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(?:st|nd|rd|th)\b|,")
MIDNIGHT = "T00:00:00Z"
_UNITS = {"h": 1, "d": 24, "w": 24 * 7, "m": 24 * 30, "y": 24 * 365}


def choice(value: object, valid: Collection[str]) -> str:
    """The one of `valid` that is meant: `Bug Fix`, `bug-fix` and `bugfix` all mean `bug_fix`."""
    if isinstance(value, str) and value in valid:
        return value
    letters = re.sub(r"[\s_-]", "", str(value)).lower()
    for name in valid:
        if re.sub(r"[_-]", "", name).lower() == letters:
            return name
    from difflib import get_close_matches

    near = get_close_matches(letters[:50], list(valid), 1)
    advice = f"did you mean {near[0]!r}?" if near else f"use one of {', '.join(valid)}"
    raise ValueError(f"unknown value {str(value)[:50]!r}; {advice}")


def flag(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "y", "1", "false", "no", "off", "n", "0"):
        raise ValueError(f"expected true or false, not {word[:50]!r}")
    return word in ("true", "yes", "on", "y", "1")


def whole(value: object) -> int:
    match = re.fullmatch(r"\+?(\d{1,9})(?:\.0+)?", str(value).strip())
    if not match:
        raise ValueError(f"expected a whole number, not {str(value)[:50]!r}")
    return int(match[1])


def several(value: object) -> list[str]:
    """A list, or one string that commas or lines divide, without blanks or repeats."""
    # A comma inside braces belongs to a glob such as `*.{js,ts}`.
    items = re.findall(r"(?:\{[^{}\n]*\}|[^,\n])+", value) if isinstance(value, str) else value or []
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise ValueError("expected a list of words")
    return list(dict.fromkeys(item.strip() for item in items if item.strip()))


def listed(value: str | Iterable[str] | None) -> list[str]:
    """One text or several, without repeats. A single text stays whole."""
    return list(dict.fromkeys([value] if isinstance(value, str) else value or ()))


def stamp(moment: datetime | float | None = None) -> str:
    """A moment (by default now) as oak writes it, in UTC. These sort as text. No zone means UTC."""
    if not isinstance(moment, datetime):
        moment = datetime.now(UTC) if moment is None else datetime.fromtimestamp(moment, UTC)
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return moment.isoformat(timespec="seconds") + "Z"


def epoch(moment: str) -> float:
    """A stamp in seconds since 1970."""
    return datetime.fromisoformat(moment).timestamp()


def local_day(moment: str | None) -> str:
    """The day of a stamp where the user is. A date with no time, stored as midnight UTC, stays that day."""
    if not moment or moment.endswith(MIDNIGHT):
        return (moment or "")[:10]
    try:
        return datetime.fromisoformat(moment).astimezone().date().isoformat()
    except (ValueError, OverflowError):  # the first or the last year that Python has
        return moment[:10]


def instant(value: object, *, local: bool = False) -> str:
    """The stamp of a date or time in any usual spelling that has only one meaning.

    With no zone it is UTC, as in files, or else `local`, as people type it.
    """
    text = " ".join(str(value)[:100].split())
    for iso in _as_iso(text):
        try:
            moment = datetime.fromisoformat(iso)
            return stamp(moment.astimezone() if local else moment)
        except (ValueError, OverflowError):
            continue
    raise ValueError(f"{text!r} is not a date; write it as YYYY-MM-DD")


def _as_iso(text: str) -> Iterator[str]:
    """The text itself, and then its readings in ISO 8601."""
    yield text
    day, time = _WEEKDAY_OR_ORDINAL.sub("", text), "00:00"
    if clock := _CLOCK.search(day):
        hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else int(clock[1])
        day, time = day[: clock.start()], f"{hour:02}:{clock[2]}:{clock[3] or '00'}{clock[5] or ''}"
    if numbers := re.fullmatch(r"(\d\d?)[/-](\d\d?)[/-](\d{4})", day):
        month, date = sorted(map(int, numbers.groups()[:2]))
        if month != date <= 12:
            raise ValueError(f"{text!r} could be day or month first; write it as YYYY-MM-DD")
        day = f"{numbers[3]}-{month}-{date}"
    if re.fullmatch(r"\d+ \d+ \d+", day) or not re.search(r"\d{4}", day):
        return  # unlike 1.2.2024, `1 2 2024` doesn't say that the day comes first
    day = re.sub(r"[ ./-]+", " ", _MONTH.sub(r"\1", day))
    for layout in _DATE_LAYOUTS:
        try:
            yield f"{datetime.strptime(day, layout).date()}T{time}"
        except ValueError:
            continue


def ago(value: object) -> str:
    """The stamp of an age such as `12h`, `7d`, `2w`, `3m` or `1y`, or of a date in local time."""
    if age := re.fullmatch(r"(\d{1,5}) ?([hdwmy])", str(value).strip().lower()):
        hours = min(int(age[1]) * _UNITS[age[2]], 1000 * _UNITS["y"])
        return stamp(datetime.now(UTC) - timedelta(hours=hours))
    try:
        return instant(value, local=True)
    except ValueError as error:
        raise ValueError(f"{error}, or give an age such as 12h or 7d") from None
