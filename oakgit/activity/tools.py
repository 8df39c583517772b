"""What a tool call did, in the same words for every agent. Hooks import this module, so it loads little."""

from __future__ import annotations

import json
import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Claude Code's names are the common ones, because queries written for OAK use them.
_SPELLINGS = {
    "Read": "read readfile readmanyfiles readcode view viewfile notebookread",
    "Edit": "edit editfile editfiles multiedit notebookedit editnotebookfile replace strreplace "
    "searchreplace replacestringinfile multireplacestringinfile inserteditintofile applypatch patch "
    "writecode",
    "Write": "write writefile createfile create writetofile",
    "Delete": "delete deletefile",
    "Bash": "bash shell shellcommand execcommand localshell runshellcommand runcommand runinterminal "
    "runterminalcmd runterminalcommand powershell",
    "Grep": "grep grepsearch searchfilecontent",
    "Glob": "glob filesearch globfilesearch",
    "LS": "ls list listdir listdirectory",
    "WebFetch": "webfetch fetchwebpage",
    "WebSearch": "websearch googlewebsearch",
    "Task": "task agent runsubagent spawnagent",
    "TodoWrite": "todowrite writetodos updateplan managetodolist",
    "ExitPlanMode": "exitplanmode",
}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_EFFECTS = {"Read": "read", "Edit": "edit", "Delete": "edit", "Write": "create"}
_PATH_KEYS = ("file_path", "filePath", "absolute_path", "notebook_path", "target_file", "path")

_PATCHED = r"(?m)^\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\r?$"
_SHELL_EDIT = (
    r"\b(?:sed|perl) +-[a-zA-Z]*i|\bgit apply\b|\bpatch +-p"
    r"|(?: >>?|\btee(?: -a)? ) *(?!/dev/|/tmp/)[\w./-]+\.[a-zA-Z]"
)
_SHELL_READ = r"(?:cd \S+ && )?(?:cat|head|tail|nl|sed -n) "


def common_name(name: str) -> str:
    """`read_file` and `readFile` are both `Read`. A tool that isn't known keeps its name."""
    return _NAMES.get(name.lower().removeprefix("copilot_").replace("_", ""), name)


def decoded(value: Any) -> Any:
    """Arguments or a result, which some agents send as JSON inside a string."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except (ValueError, RecursionError):
        return value


def said(content: Any) -> str:
    """The text of a message, which is one string or a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str)).strip()


def command_of(arguments: Any) -> str:
    """The shell command or patch among a call's arguments."""
    if isinstance(arguments, dict):
        keys = ("command", "cmd", "command_line", "patchText", "patch", "input")
        arguments = next((arguments[key] for key in keys if key in arguments), "")
    if isinstance(arguments, list):
        return " ".join(map(str, arguments)).removeprefix("bash -lc ")
    return arguments if isinstance(arguments, str) else ""


def describe(name: str, arguments: Any) -> tuple[str | None, list[str]]:
    """A call's effect (`read`, `edit`, `create` or None) and the files that it names."""
    command = command_of(arguments) if name in ("Edit", "Bash") else ""
    if "*** Begin Patch" in command and (patched := re.findall(_PATCHED, command)):
        adds_only = all(verb == "Add File" for verb, _ in patched)
        return "create" if adds_only else "edit", [path for _, path in patched]
    if name == "Bash":
        if any(sign in command for sign in (">", " -", "tee", "apply")) and re.search(_SHELL_EDIT, command):
            return "edit", []
        return "read" if re.match(_SHELL_READ, command) else None, []
    if name not in _EFFECTS or not isinstance(arguments, dict):
        return _EFFECTS.get(name), []
    paths = [arguments[key] for key in _PATH_KEYS if isinstance(arguments.get(key), str)]
    return _EFFECTS[name], paths[:1]


def relative(path: str, root: str, cwd: str | None = None) -> str:
    """`path` from the top of the repository if it lies inside, else in full."""
    full = os.path.normpath(os.path.join(cwd or root, path))
    top = os.path.join(root, "")
    # The agent may know the repository by a symlink, as macOS does /tmp.
    inner = full if full.startswith(top) or "\0" in full else os.path.realpath(full)
    return inner[len(top) :].replace(os.sep, "/") if inner.startswith(top) else full
