"""Finding in a session's events what may be worth remembering.

Only kinds that are mostly worth accepting on real transcripts are here. A failed test or lint run is not.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile

from oakgit.journal import Event, labels, tools
from oakgit.learnings.inbox.proposals import Proposal
from oakgit.parsing import stamp
from oakgit.prose import shorten
from oakgit.records.model import new_id
from oakgit.records.titles import title_and_body

_NOTE_TYPES = {"explore": "discovery", "deviation": "gotcha", "done": "session_summary"}
_MOST_FILES = 3
_MOST_STATEMENTS = 5
_LONGEST_SENTENCE = 400
_SHORTEST_SENTENCE = 4  # words
_RETRY_CALLS = 3
_CAUSE_CHARACTERS = range(100, 1200)

_READ_ONLY_COMMAND = re.compile(
    r"(?:ls|cat|head|tail|sed|find|[er]?grep|rg|which|test|\[|echo|wc|diff|pwd|stat)(?:\s|$)"
)
_NOT_THE_PROJECT = re.compile(
    r"(?i)tool_use_error|user (?:doesn't|does not|denied|rejected|cancel)|interrupted|cancell?ed|"
    r"requires approval|permission to use|rejected by user"
)
_OUTPUT_BOILERPLATE = re.compile(
    r"(?i)(?:error: )?(?:(?:command |process )?(?:failed|exited)(?: with)?|exit)[ \w]{0,20}"
    r"(?:code|status)\b.{0,9}$|wall time|output:$|chunk id|traceback \(|failed$|[\W\d]*$|[=_-]{3}"
)
_ERROR_WORD = re.compile(
    r"(?i)error|exception|fail|panic|fatal|denied|refused|not found|no such|cannot|timed out"
)
_CAUSE = re.compile(r"(?im)^[#* ]*(?:the )?root cause\**(?::\**|$)\s*")
_NEXT_SECTION = re.compile(r"(?m)^(?:#+ |\*\*[^*\n]{1,40}(?::\*\*|\*\*:|\*\*$)|---)")
_OBJECTION = re.compile(
    r"(?i)(?:no(?:pe)?|wrong|wait|stop|actually|that(?:'s| is) (?:wrong|incorrect|not \w+(?: I \w+)?))"
    r"\s*(?:[,.!:;—-]+\s*|$)"
)
_INSTRUCTION = re.compile(
    r"(?i)\b(?:don't|do not|never|always|instead|rather than|not|must|should|we use|stop \w+ing)\b|^use\b"
)
_LASTING_RULE = re.compile(
    r"(?i)^(?:please |we |you (?:should|must) )?(?:always|never) (?!mind)|\b(?:from now on|I told you)\b"
    r"|^(?:please )?(?:don't|do not|stop) (?:use|using|edit|editing|call|calling|run|running|mock|mocking)\b"
)
_IN_DOUBT = re.compile(r"(?i)\?$|:$|\b(?:if|whether|maybe|haven't|not yet|for now|this time)\b")


def _proposal(
    source: str,
    key: str,
    entry: Event,
    text: str,
    type: str,
    *,
    title: str | None = None,
    files: Sequence[str] = (),
    session: str = "",
) -> Proposal:
    """A lesson that is found again has the same `key`, so it is offered once, or once for each `session`."""
    id = new_id("inbox", json.dumps([session, source, key, files]))
    title, body = title_and_body(text, title)
    return Proposal(id, "remember", source, title, body, type, files=tuple(files), created=stamp(entry["at"]))


def notes(entries: Sequence[Event], session: str) -> Iterator[Proposal]:
    """What `explore`, `deviation` and `done` were told. A bare `done` teaches nothing."""
    for entry in entries:
        name, text = entry.get("name", ""), entry.get("text", "")
        if entry["kind"] == "note" and name in _NOTE_TYPES and (name != "done" or "\n" in text):
            given = entry.get("input") or {}
            tags = (*given.get("tags", ()), *([name] if name == "deviation" else []))
            files = given.get("files", ())
            note = _proposal(name, text, entry, text, _NOTE_TYPES[name], files=files, session=session)
            yield replace(note, tags=tags)


def corrections(entries: Sequence[Event]) -> list[Proposal]:
    """The rules that the user laid down."""
    found: dict[str, Proposal] = {}
    answered = False
    for entry in entries:
        text = entry.get("text", "").replace("’", "'")
        if entry["kind"] == "prompt" and labels.source_type(text) == "user" and not entry.get("subagent"):
            sentences = [line for line in labels.sentences(text) if len(line) <= _LONGEST_SENTENCE]
            for line in _corrections(sentences, answered):
                if len(line.split()) >= _SHORTEST_SENTENCE and not _IN_DOUBT.search(line):
                    rule = _proposal("correction", line, entry, line[0].upper() + line[1:], "gotcha")
                    found.setdefault(line, replace(rule, extra={"category": "convention"}))
        answered = answered or entry["kind"] in ("reply", "tool")
    return list(found.values())[-_MOST_STATEMENTS:]


def _corrections(sentences: list[str], answered: bool) -> list[str]:
    """An objection to what the agent did, with what it should do; or a rule that is meant to last."""
    if answered and sentences and _OBJECTION.match(sentences[0]):
        rest = " ".join(sentences[:3])
        while objection := _OBJECTION.match(rest):
            rest = rest[objection.end() :]
        return [rest] if _INSTRUCTION.search(rest) else []
    ruled = [at for at, line in enumerate(sentences) if _LASTING_RULE.search(line)]
    # The sentence after a short rule usually says what to do instead, or why.
    return [" ".join(sentences[at : at + (2 if len(sentences) <= 3 else 1)]) for at in ruled[:1]]


def _failures(entries: Sequence[Event]) -> Iterator[tuple[int, str, str]]:
    """The place, command and main error line of each failure that says something about the project."""
    for place, entry in enumerate(entries):
        command, error = _command(entry), entry.get("error")
        if command and error and not _READ_ONLY_COMMAND.match(command) and not _NOT_THE_PROJECT.search(error):
            lines = [line.strip() for line in f"{error}\n{entry.get('output', '')}".splitlines()]
            lines = [line for line in lines if not _OUTPUT_BOILERPLATE.match(line)]
            line = next(filter(_ERROR_WORD.search, lines), lines[-1] if lines else "")
            yield place, command, shorten(line.removeprefix("E  "), 160)


def _signature(error: str) -> str:
    """What stays the same when an error comes again: not its numbers, addresses or temporary paths."""
    return re.sub(r"/tmp/\S+|\b[0-9a-f]{7,}\b|\d+", "#", error.lower())


def workarounds(entries: Sequence[Event]) -> Iterator[Proposal]:
    """Commands that failed, and then worked when run another way with no edit in between."""
    for place, command, error in _failures(entries):
        calls = (entry for entry in entries[place + 1 :] if entry["kind"] == "tool")
        for entry in takewhile(lambda entry: not _edited(entry), islice(calls, _RETRY_CALLS)):
            retried = _command(entry)
            if error and retried and not entry.get("error") and _is_variant(command, retried, error):
                text = f"`{command}` fails with: {error}\n\n`{retried}` works."
                title = shorten(f"Run `{retried}`, not `{command}`", 120)
                yield _proposal("workaround", _signature(error), entry, text, "gotcha", title=title)
                break


def fixes(entries: Sequence[Event]) -> list[Proposal]:
    """The last root cause that the agent set out under that heading, in a session that changed code."""
    edited = dict.fromkeys(path for entry in entries for path in _edited(entry))
    for entry in reversed(entries if edited else ()):
        reply = entry.get("text", "") if entry["kind"] == "reply" and not entry.get("subagent") else ""
        if heading := _CAUSE.search(reply):
            section = reply[heading.end() :]
            end = _NEXT_SECTION.search(section, 1)
            text = section[: end.start() if end else None].strip()
            text = re.sub(r"^\*\*(.+?)\*\*", r"\1", text)  # its first sentence becomes a title
            if len(text) in _CAUSE_CHARACTERS and not text.endswith((":", "?")):
                files = [path for path in edited if os.path.basename(path) in reply] or list(edited)
                return [_proposal("fix", text, entry, text, "bug_fix", files=files[:_MOST_FILES])]
    return []


def _edited(entry: Event) -> list[str]:
    changed = entry.get("effect") in ("edit", "create") and not entry.get("error")
    return [path for path in entry.get("files", ()) if changed and not os.path.isabs(path)]


def _command(entry: Event) -> str:
    """A call's shell command, without the folder that it changes to and the trimming of its output."""
    command = tools.command_of(entry.get("input")) if entry.get("tool") == "Bash" else ""
    return shorten(re.sub(r"^cd \S+ && | 2>&1| \| *(?:tail|head)\b.*", "", command), 200)


def _is_variant(command: str, retried: str, error: str) -> bool:
    """Whether two commands are ways of doing one thing, rather than one tool turned to something else."""
    one, other = command.split(), retried.split()
    if one == other or set(other) < set(one) or ">" in one:
        return False
    # A step put in front, such as `git stash`, is only a remedy if it was the program itself that complained.
    if retried.count("&&") > command.count("&&") and one[0] not in error:
        return False
    return set(one) < set(other) or (len(one) > 1 and one[1:] == other[1 - len(one) :])
