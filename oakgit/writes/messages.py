"""Commit messages: the trailers of a write, and keeping people's text from acting on a code host."""

import re
from collections.abc import Iterable

from oakgit import redaction
from oakgit.git import config
from oakgit.journal.writes import Write
from oakgit.records.titles import one_line
from oakgit.store.store import Store

_MOST_IDS = 200
"""The most `Oak-Id` trailers in one commit."""

# Matches one character of each directive that code hosts act on, to be replaced by its full-width form.
_DIRECTIVE = re.compile(
    r"""
    \[(?=[^][]{0,40}\b(?:skip|ci)\b[^][]{0,40}\])   # [skip ci], [no ci], [skip netlify]
    | (?<=\bno)_(?=ci\b) | (?<=\bskip)-(?=checks\b) # ***NO_CI***, skip-checks: true
    | \#(?=\w) | (?<!\w)@(?=\w)                     # fixes #412, Jira's #close, @name
    | /(?=(?:issues|pull|work_items)/\d)            # fixes https://HOST/OWNER/NAME/issues/412
    | (?<=\bgh)-(?=\d)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CLOSED_TICKET = re.compile(r"\b((?i:clos|fix|resolv|implement|complet)\w{0,3}:? [A-Z][A-Z0-9]+)-(?=\d)")
_FULL_WIDTH = {ord(character): ord(character) + 0xFEE0 for character in "[_-#@/"}


def escape_directives(text: str) -> str:
    """One line that can't start a trailer, drive a terminal, skip CI, close an issue or notify anyone."""
    text = _DIRECTIVE.sub(lambda found: found[0].translate(_FULL_WIDTH), one_line(text))
    return _CLOSED_TICKET.sub(r"\1" + "-".translate(_FULL_WIDTH), text)


def as_typed(text: str) -> str:
    """Restore the characters that `escape_directives` replaced."""
    return text.translate({wide: narrow for narrow, wide in _FULL_WIDTH.items()})


def masked_line(text: str) -> str:
    """Text as one line, with its secrets masked."""
    return one_line(redaction.mask(text)[0])


def head_moved(commit: str) -> str:
    """What an agent must be told, since its next `--amend` or `reset HEAD~` would hit oak's commit."""
    return f"HEAD is now oak's commit {commit[:7]}. Don't amend, reset or revert it in place of your own."


def trailers(values: Iterable[tuple[str, str | None]]) -> list[str]:
    return [f"Oak-{key}: {masked_line(value)}" for key, value in values if value]


def message(store: Store, group: list[Write]) -> str:
    """The message of a commit that holds these writes. The prefix isn't escaped: it may say `[skip ci]`."""
    earlier = "\n".join(f"- {escape_directives(write.subject)}" for write in group[:-1])
    lines = dict.fromkeys(line for write in reversed(group) for line in write.trailers)
    surplus = set([line for line in lines if line.startswith("Oak-Id:")][_MOST_IDS:])
    kept = [
        line if line.startswith("Oak-Id:") else escape_directives(line)
        for line in lines
        if line not in surplus
    ]
    if store.settings.commit_signoff:
        kept.append(f"Signed-off-by: {config.committer(store.repo)}")
    paragraphs = (
        one_line(f"{store.settings.commit_prefix} {escape_directives(group[-1].subject)}"),
        earlier and f"Written earlier, and waiting until now:\n{earlier}",
        "\n".join(kept),
    )
    return "\n\n".join(filter(None, paragraphs)) + "\n"
