"""Labels, titles and summaries for sessions, made from their own words with no model."""

import re

from oakgit.prose import shorten

CLASSIFICATIONS = ("exploration", "debugging", "implementation", "refactoring")
PLAN_PREFIXES = ("Implement the following plan:", "Implement the plan as specified")

_CLASSIFICATION_OF_SOURCE = {"agent_notification": "agent_work", "system": "system", "plan": "plan"}
_SYSTEM_PREFIXES = ("<system-", "This session is being continued from a previous conversation")
_TITLE_LENGTH = 80
_REQUEST_WORDS = 3
_MOST_LISTED = 5
_NOT_PROSE = (
    r"(?s)```.*?(?:```|$)|<(ide_\w+|system[-_]\w+|think|thinking|oai-mem-citation)>.*?</\1>"
    r"|(?m:^[ \t]*</?[\w-]+>[ \t\r]*$|^<proposed_plan>|</proposed_plan>)"
)
_WINDSURF_HEADING = "### Planner Response"
_WINDSURF_STEP = rf"(?m)^(?:{_WINDSURF_HEADING}|\*[^*\s].*\*|- \(.*\) Triggered Rule: .*)[ \r]*$"


def origin_type(reads: int, edits: int, planned: bool) -> str:
    """How a session worked, by OAK's rule."""
    mostly_reading = reads / max(edits, 1) > 5
    if edits <= 2:
        return "planning" if planned else "investigation" if mostly_reading else "mixed"
    return "mixed" if mostly_reading else "implementation"


def source_type(prompt: str) -> str:
    """Who or what sent a prompt."""
    start = prompt.lstrip()
    if start.startswith("<task-notification>"):
        return "agent_notification"
    if start.startswith(PLAN_PREFIXES):
        return "plan"
    return "system" if start.startswith(_SYSTEM_PREFIXES) else "user"


def classification(source: str, calls: int, errors: int, creations: int, edits: int) -> str:
    """What kind of work a prompt led to, by OAK's rule for when there is no model."""
    if source != "user":
        return _CLASSIFICATION_OF_SOURCE[source]
    if errors:
        return "debugging"
    if creations:
        return "implementation"
    return "refactoring" if edits > 0.3 * calls else "exploration"


def sentences(text: str) -> list[str]:
    """A message's prose, without code blocks, injected context, agents' markup and markdown's marks."""
    for prefix in PLAN_PREFIXES:
        text = text.removeprefix(prefix)
    if "```" in text or "<" in text:
        text = re.sub(_NOT_PROSE, "\n", text)
    if _WINDSURF_HEADING in text:  # such a reply lists the turn's actions too, each in italics
        text = re.sub(_WINDSURF_STEP, "", text)
    for end in ".?!":
        text = text.replace(f"{end} ", f"{end}\n")
    text = text.replace("e.g.\n", "e.g. ").replace("i.e.\n", "i.e. ").replace("**", "")
    lines = (line.lstrip("#>*- \t").rstrip() for line in text.splitlines())
    return [line for line in lines if any(character.isalpha() for character in line)]


def request_of(prompt: str) -> str | None:
    """What a prompt asks for: its first sentence that says more than "ok" or "go on"."""
    for sentence in sentences(prompt):
        if len(sentence.split()) >= _REQUEST_WORDS or (len(sentence) > 5 and not sentence.isascii()):
            return shorten(sentence.rstrip(".:"), _TITLE_LENGTH)
    return None


def title(prompts: list[str]) -> str | None:
    return (
        next(filter(None, map(request_of, prompts)), None)
        or shorten(" ".join(prompts[:1]), _TITLE_LENGTH)
        or None
    )


def summary(prompts: list[str], replies: list[str], changed: list[str]) -> str | None:
    """What came of a session, what was asked, and which files changed.

    The outcome comes from the first of `replies` with substance: "Done, tests pass." is skipped if another
    reply is over three times as long.
    """
    outcomes = [_outcome(reply) for reply in replies[:_MOST_LISTED]]
    said = next((text for text in outcomes if 3 * len(text) >= max(map(len, outcomes))), "")
    asked = list(dict.fromkeys(filter(None, map(request_of, prompts))))
    paths = [f"`{path}`" for path in changed]  # once shared it is markdown, where `__init__` would be bold
    parts = [said, _listing("Asked", asked, "; "), _listing("Changed", paths, ", ")]
    return "\n".join(filter(None, parts)) or None


def _outcome(reply: str) -> str:
    lines = [line for line in sentences(reply) if len(line) > 12 and not line.endswith(":")]
    return shorten(" ".join(line if line[-1] in ".?!。" else f"{line}." for line in lines[:3]), 320)


def _listing(label: str, items: list[str], separator: str) -> str:
    rest = f" and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
    return f"{label}: {separator.join(items[:_MOST_LISTED])}{rest}" if items else ""


def plan_title(text: str, path: str) -> str:
    """A plan's first heading, else its first sentence, else its file's name."""
    heading = re.search(r"(?m)^(?:#+|name:|title:) +(.*\w.*)", text[:4000])
    first = heading[1].strip("\"' \r") if heading else next(iter(sentences(text[:4000])), path)
    return shorten(first, 120)
