"""Preparing an agent's event for the journal."""

import json
import os
import re
import time
from collections.abc import Callable

from oakgit import redaction
from oakgit.journal import Event, Json, JsonObject, RawEvent, tools
from oakgit.journal.secret_contents import SecretContents
from oakgit.redaction import secret_files

_TEXT_LIMITS = {"prompt": 10_000, "reply": 15_000, "plan": 200_000, "note": 10_000, "amend": 200_000}
_FIELD_LIMIT = 500
_MOST_VALUES = 60
_DEEPEST = 20
_MASKING_MARGIN = 4_000
_CONTENT_KEYS = {
    *("content", "contents", "file_text", "new_source", "old_string", "new_string", "oldString", "newString"),
    *("old_str", "new_str", "oldText", "newText"),
}
# A tool that writes files may call their content anything, so only these of its arguments are kept as text.
_KEPT_EDIT_KEYS = {*tools.PATH_KEYS, "explanation", "instruction", "cell_id", "cell_type", "edit_mode"}
_FILE_KEYS = (*tools.PATH_KEYS, "glob", "uri", "file", "filename")
_WRITES_A_FILE = r"\bcat [^\n]{0,200}>|\btee "
_TEXT_FIELDS = (
    *("source", "parent", "transcript", "tool", "error", "name", "path", "model", "subagent"),
    *("by", "reason", "related", "unrelated", "classification", "status"),
)
_COUNT_FIELDS = ("ms", "number")
TOKEN_FIELDS = ("input", "output", "cache_read", "cache_write")


def clean(event: RawEvent, root: str, secrets: SecretContents | None = None) -> Event:
    """The event as the journal holds it: known fields of the right type, masked, cut, with relative paths.

    An event that will be journalled needs the checkout's `secrets`.
    """
    kind = event["kind"]
    if kind in ("tool", "tool_start"):
        event = _without_secret_files(event)
    if secrets:
        event = _without_contents(event, secrets)
    entry: JsonObject = {"kind": kind, "at": round(_number(event.get("at"), 1e11) or time.time(), 3)}
    for name in _TEXT_FIELDS:
        if event.get(name):
            entry[name] = _text(event[name], _FIELD_LIMIT, root if name == "error" else None)
    if event.get("key"):  # an agent's id for a call is random, but no secret
        entry["key"] = _storable(as_text(event["key"])[:_FIELD_LIMIT])
    for name in ("text", "title", "summary"):
        if event.get(name) is not None:
            entry[name] = _text(event[name], _TEXT_LIMITS.get(kind, _FIELD_LIMIT))
    for name in TOKEN_FIELDS if kind == "usage" else _COUNT_FIELDS:
        if (count := _number(event.get(name), 1e12)) is not None:
            entry[name] = round(count)
    cwd = event["cwd"] if isinstance(event.get("cwd"), str) and event["cwd"].isprintable() else None
    if "path" in entry and kind == "plan":
        entry["path"] = tools.relative(entry["path"], root, cwd)
    if kind in ("tool", "tool_start"):
        entry |= _call(event, tools.common_name(entry.get("tool", "unknown")), root, cwd)
    if kind != "usage" and event.get("input") is not None:
        arguments = _arguments(event["input"], entry, root, [_MOST_VALUES])
        entry["input"] = redaction.mask_all(arguments)[0]
    return entry  # type: ignore[return-value]  # the tables above name its fields


def _without_secret_files(call: RawEvent) -> RawEvent:
    """If a call read or wrote a file of secrets such as .env, replace that text with its length."""
    if tools.common_name(str(call.get("tool"))) in ("Read", "Edit", "Write") and not call.get("error"):
        return call  # their content is never kept, but an error may quote it
    arguments = call.get("input")
    command = tools.command_of(arguments)
    named = [arguments.get(key, "") for key in _FILE_KEYS] if isinstance(arguments, dict) else []
    if "*" in command and isinstance(cwd := call.get("cwd"), str):
        named += tools.shell_files(arguments, cwd)
    shown = {name: as_text(call[name]) for name in ("output", "error") if call.get(name)}
    if not secret_files.may_show(as_text([command, *named])) and not secret_files.quotes(
        as_text([*shown.values()])
    ):
        bare = {name: secret_files.without_values(text) for name, text in shown.items()}
        return {**call, **{name: text for name, text in bare.items() if text != shown[name]}}
    call = {**call, **{name: tools.length_of(text) for name, text in shown.items()}}
    if target := secret_files.written_by(command):
        call["input"] = {"command": f"{tools.length_of(command)} > {target}"}
    return call


def _without_contents(event: RawEvent, secrets: SecretContents) -> RawEvent:
    """Mask what the checkout's files of secrets hold, since a command can read one without naming it."""
    masked: JsonObject = {}
    is_file_tool = tools.common_name(str(event.get("tool"))) in ("Read", "Edit", "Write")
    for name in ("error",) if is_file_tool else ("output", "error"):
        whole = as_text(event.get(name) or "")
        start = whole[: _FIELD_LIMIT + _MASKING_MARGIN]
        if start and (bare := secrets.without_contents(start)) != start:
            masked[name] = bare if start == whole else bare[:-_FIELD_LIMIT] + "…"  # as in `_text`
    for name in ("text", "title", "summary"):
        if isinstance(text := event.get(name), str):
            masked[name] = secrets.without_secrets(text)
    if event["kind"] == "tool" and not is_file_tool and event.get("input"):
        masked["input"] = _map_texts(event["input"], secrets.without_secrets)
    return {**event, **masked}


def _map_texts(value: Json, change: Callable[[str], str], depth: int = 0) -> Json:
    if isinstance(value, dict) and depth < _DEEPEST:
        return {key: _map_texts(item, change, depth + 1) for key, item in value.items()}
    if isinstance(value, list) and depth < _DEEPEST:
        return [_map_texts(item, change, depth + 1) for item in value]
    return change(value) if isinstance(value, str) else value


def _call(event: RawEvent, name: str, root: str, cwd: str | None) -> JsonObject:
    effect, paths = tools.describe(name, event.get("input"))
    if isinstance(event.get("files"), list):
        paths = [path for path in event["files"] if isinstance(path, str)] or paths
    paths = [tools.relative(_text(path, _FIELD_LIMIT), root, cwd) for path in paths[:_MOST_VALUES] if path]
    output = event.get("output")
    if isinstance(output, dict) and effect in ("edit", "create"):
        if output.get("type") == "update":  # how Claude Code says that Write replaced a file
            effect = "edit"
        output = None  # it repeats the file's content
    elif output and name in ("Read", "Edit", "Write"):
        output = tools.length_of(as_text(output))
    call = {
        "tool": name,
        "effect": effect,
        "files": paths,
        "output": output and _text(output, _FIELD_LIMIT, root),
    }
    return {key: value for key, value in call.items() if value}


def _number(value: Json, most: float) -> float | None:
    return value if type(value) in (int, float) and 0 <= value < most else None


def as_text(value: Json, depth: int = 0) -> str:
    """The words in a result, which agents wrap in blocks and objects."""
    if depth > _DEEPEST:
        return "…"
    if isinstance(value, list):
        return "\n".join(as_text(item, depth + 1) for item in value)
    if not isinstance(value, dict):
        return str(value)
    keys = [key for key in ("text", "stdout", "stderr", "output", "content", "llmContent") if key in value]
    if keys:
        return "\n".join(as_text(value[key], depth + 1) for key in keys if value[key])
    return json.dumps(value, ensure_ascii=False)


def _text(value: Json, limit: int, root: str | None = None) -> str:
    whole = as_text(value)
    # Mask before truncating, and a little past the limit, since half a secret isn't recognised as one.
    text = redaction.mask(whole[: limit + _MASKING_MARGIN])[0]
    if len(whole) > limit + _MASKING_MARGIN:
        text = text[: max(len(text) - _FIELD_LIMIT, 0)]
    text = text.removeprefix(root + os.sep) if root else text  # a lone path needs no pattern compiled
    if root and root + os.sep in text:
        text = re.sub(r"(?<![\w./~-])" + re.escape(root + os.sep), "", text)
    return _storable(text if len(text) <= limit else text[: limit - 1] + "…")


def _storable(text: str) -> str:
    """Replace lone surrogates and drop NUL, which JSON can carry and SQLite's text can't."""
    return text.encode("utf-8", "replace").decode().replace("\0", "")


def _arguments(value: Json, call: JsonObject, root: str, budget: list[int], key: str = "") -> Json:
    """A call's arguments, with file contents replaced by their length. At most `budget[0]` values stay."""
    budget[0] -= 1
    if isinstance(value, dict):
        return {
            _text(name, 100): _arguments(item, call, root, budget, name)
            for name, item in value.items()
            if budget[0] > 0
        }
    if isinstance(value, list):
        return [_arguments(item, call, root, budget, key) for item in value if budget[0] > 0]
    if isinstance(value, float) and not abs(value) < float("inf"):
        return None
    if not isinstance(value, str):
        return value
    if key in _CONTENT_KEYS or (call.get("tool") in ("Edit", "Write") and key not in _KEPT_EDIT_KEYS):
        return tools.length_of(value)
    if "<<" in value and (call.get("effect") == "edit" or re.search(_WRITES_A_FILE, value)):
        value = tools.without_heredocs(value)
    if (start := value.find("*** Begin Patch")) >= 0 and "*** End Patch" in value:
        value = value[:start] + tools.length_of(value[start:])
    return _text(value, _FIELD_LIMIT, root)
