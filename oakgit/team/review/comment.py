"""A review in the forms that code hosts take: a markdown comment, and GitHub's annotations."""

import html
import re
from collections.abc import Callable, Iterator

from oakgit.mining.lookup import PastChange
from oakgit.prose import shorten
from oakgit.records.titles import one_line
from oakgit.team.changes import Change
from oakgit.team.findings import Finding, without_invisible
from oakgit.team.review.affected import Affected
from oakgit.team.review.review import Review

_MARKER = "<!-- oak review -->"
_MOST_ITEMS = 25
_SECTION_CHARACTERS = 12_000  # five sections stay under the 65,536 that GitHub allows a comment
_LONGEST_PHRASE = 300
_LONGEST_MEMORY = 1_000
_MOST_ANNOTATIONS = 50

_MARKUP = re.compile(r"[\\`*_\[\]|~$]|:(?=\S)|(?<=www)\.", re.I)
# Hosts find mentions and references in the rendered text, where an escape no longer shows.
_REFERENCE = re.compile(r"(?:[@#!~%$]|&amp;|\bGH-)(?=\S)", re.I)


def markdown(review: Review) -> str:
    """A comment for the pull request; empty when there is nothing to say."""
    sections = {
        "Worth a look": [
            f"{_code(f'{each.path}:{each.line}')} {_text(each.message)}" for each in review.warnings
        ],
        "Knowledge about the code that this changes": list(map(_affected_item, review.affected)),
        "History of the code that this changes": list(map(_history_item, review.history)),
        "Added": list(map(_change_item, review.added)),
        "Changed": list(map(_change_item, review.changed)),
        "Not committed yet": [_text(each.subject) for each in review.uncommitted],
    }
    parts = [_section(heading, items) for heading, items in sections.items() if items]
    if review.affected:
        parts.append(f"If all of that knowledge still holds, run `oak confirm --review {review.base[:12]}`.")
    return "\n\n".join([f"{_MARKER}\n## oak review", *parts]) if parts else ""


def annotations(review: Review) -> Iterator[str]:
    """GitHub's workflow commands, which put a note on each changed line that knowledge bears on."""
    yield from map(annotation, review.warnings[:_MOST_ANNOTATIONS])
    for each in review.affected[:_MOST_ANNOTATIONS]:
        level = "warning" if each.type == "gotcha" else "notice"
        message = "\n".join(filter(None, [each.title, each.text, f"{each.id}: {effect(each)}"]))
        yield _command(level, each.file, each.line, f"oak {each.type}", message)
    for past in review.history:
        yield _command("notice", past.path, None, "oak history", f"{past.label}: {past.text}")


def annotation(finding: Finding) -> str:
    return _command(finding.severity, finding.path, finding.line, f"oak {finding.kind}", finding.message)


def effect(each: Affected, show: Callable[[str], str] = str) -> str:
    """What the change does to a record's code, as a phrase. `show` formats each name."""
    if each.anchor is None:
        return f"may bear on the change to {show(each.file)}"
    lost = f", which loses {', '.join(map(show, each.names[:5]))}" if each.names and not each.gone else ""
    return f"this {'removes' if each.gone else 'changes'} {show(each.anchor)}{lost}"


def details(change: Change) -> str:
    """Who, in which session and why, as one phrase."""
    facts = [
        change.superseded_by and f"replaced by {change.superseded_by}",
        change.fields and f"changes {', '.join(change.fields)}",
        change.by and f"by {change.by}",
        change.agent and f"with {change.agent}",
        change.session and f"session {change.session[:8] if len(change.session) > 30 else change.session}",
    ]
    return ": ".join(filter(None, [", ".join(fact for fact in facts if fact), change.reason]))


def _section(heading: str, items: list[str]) -> str:
    lines, room = [], _SECTION_CHARACTERS
    for item in items[:_MOST_ITEMS]:
        if (room := room - len(item.encode()) - 3) > 0:
            lines.append(f"- {item}")
    if rest := len(items) - len(lines):
        lines.append(f"- and {rest:,} more, which `oak review` lists")
    return "\n".join([f"### {heading}\n", *lines])


def _affected_item(each: Affected) -> str:
    facts = f"{_code(each.id)}: {effect(each, _code)}"
    return f"**{each.type}** {_text(each.title)} ({facts})" + (f"<br>{_text(each.text)}" if each.text else "")


def _history_item(past: PastChange) -> str:
    return f"**{past.kind}** {past.short_id} of {_code(past.anchor)}<br>{_text(past.text)}"


def _change_item(change: Change) -> str:
    lead = change.type if change.action == "added" else change.action
    lines = [f"**{_text(lead)}** {_text(change.title)} ({_code(change.id)})"]
    lines += [_text(change.text, _LONGEST_MEMORY)] if change.text else []
    return "<br>".join([*lines, _text(details(change))])


def _text(text: str, length: int = _LONGEST_PHRASE) -> str:
    """Escape a user's text, so that it makes no markup, link, image, mention or reference."""
    text = shorten(one_line(without_invisible(text)), length)
    return _REFERENCE.sub(r"\g<0>&#8203;", _MARKUP.sub(r"\\\g<0>", html.escape(text, quote=False)))


def _code(text: str) -> str:
    return f"`{text}`" if re.fullmatch(r"[\w./#:*-]{1,300}", text, re.ASCII) else _text(text)


def _command(level: str, path: str, line: int | None, title: str, message: str) -> str:
    facts = {"file": path, "line": line, "title": title}
    properties = ",".join(f"{key}={_escaped(str(value), ':,')}" for key, value in facts.items() if value)
    return f"::{level} {properties}::{_escaped(message)}"


def _escaped(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda mark: f"%{ord(mark[0]):02X}", without_invisible(text))
