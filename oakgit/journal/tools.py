"""Agents' tool calls, messages and errors, in one form for every agent."""

import json
import os
import re

from oakgit.journal import Json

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
PATH_KEYS = (
    *("file_path", "filePath", "absolute_path", "notebook_path", "target_file", "path"),
    *("include", "paths", "files", "replacements"),
)
FOLDER_KEYS = ("workdir", "dir_path", "directory", "working_directory", "cwd")
_MOST_WORDS = 200
_LONGEST_COMMAND = 10_000

_PATCHED = r"(?m)^\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\r?$"
_SHELL_EDIT = (
    r"\b(?:sed|perl) +-[a-zA-Z]*i|\bgit apply\b|\bpatch +-p"
    r"|(?: >>?|\btee(?: -a)? ) *(?!/dev/|/tmp/)[\w./-]+\.[a-zA-Z]"
)
_SHELL_READ = r"(?:^|&&|[;\n])[ (]*(?:cat|head|tail|nl|sed) (?!<<)"
_SHELL_WORD = r"""(?:"[^"]*"|'[^']*'|\\.|[^\s;|&<>()"'])+|[;|&()\n]"""
_HERE_DOCUMENT = r"""(?ms)((?<!<)<<-? *['"\\]?(\w+)\b[^\n]*\n)(.*?)(?=^\t*\2$|\Z)"""


def common_name(name: str) -> str:
    """`read_file` and `readFile` are both `Read`. A tool that isn't known keeps its name."""
    return _NAMES.get(name.lower().removeprefix("copilot_").replace("_", ""), name)


def decoded(value: Json) -> Json:
    """Decode a call's arguments or result, which some agents send as JSON inside a string."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except (ValueError, RecursionError):
        return value


def command_of(arguments: Json) -> str:
    """The shell command or patch among a call's arguments."""
    if isinstance(arguments, dict):
        keys = ("command", "cmd", "command_line", "patchText", "patch", "input")
        arguments = next((arguments[key] for key in keys if key in arguments), "")
    if isinstance(arguments, list):
        return " ".join(map(str, arguments[2:] if arguments[1:2] in (["-c"], ["-lc"]) else arguments))
    return arguments if isinstance(arguments, str) else ""


def describe(name: str, arguments: Json) -> tuple[str | None, list[str]]:
    """A call's effect (`read`, `edit`, `create` or None) and the files that it names."""
    command = command_of(arguments) if name in ("Edit", "Bash") else ""
    if "*** Begin Patch" in command and (patched := re.findall(_PATCHED, command)):
        adds_only = all(verb == "Add File" for verb, _ in patched)
        folder = folder_of(arguments)
        if before := command.partition("*** Begin Patch")[0]:
            folder = next((place for place, word in _words(before, folder) if word == "apply_patch"), folder)
        return "create" if adds_only else "edit", [os.path.join(folder, path) for _, path in patched]
    if name == "Bash":
        if any(sign in command for sign in (">", " -", "tee", "apply")) and re.search(_SHELL_EDIT, command):
            return "edit", []
        return "read" if re.search(_SHELL_READ, command) else None, []
    return (_EFFECTS[name], list(dict.fromkeys(_paths(arguments)))) if name in _EFFECTS else (None, [])


def _paths(arguments: Json) -> list[str]:
    """The file in a call's arguments, or those in its list of files or of edits."""
    for value in map(arguments.get, PATH_KEYS) if isinstance(arguments, dict) else ():
        if isinstance(value, str):
            return [value]
        if isinstance(value, list):
            named = [item for item in value if isinstance(item, str) and "*" not in item]
            return named + [path for item in value for path in _paths(item)]
    return []


def folder_of(arguments: Json) -> str:
    """Where a call asks for its command to be run."""
    values = map(arguments.get, FOLDER_KEYS) if isinstance(arguments, dict) else ()
    return next((value for value in values if value and isinstance(value, str)), "")


def _words(command: str, folder: str) -> list[tuple[str, str]]:
    """A shell command's words as (folder, word), where the folder follows each earlier `cd`."""
    found, outer, previous = [], [], ""
    for word in re.findall(_SHELL_WORD, without_heredocs(command)[:_LONGEST_COMMAND])[:_MOST_WORDS]:
        plain = os.path.expanduser(
            word.replace("\\ ", " ").replace('"', "").replace("'", "").replace("\0", "")
        )
        if word == "(":
            outer.append(folder)
        elif word == ")" and outer:
            folder = outer.pop()
        elif word not in ";|&)\n":
            if previous in ("cd", "pushd"):
                folder = os.path.join(folder, plain)
            else:
                found.append((folder, plain))
        previous = word
    return found


def length_of(text: str) -> str:
    """What the journal keeps in place of a file's content."""
    return f"({len(text)} characters)"


def without_heredocs(command: str) -> str:
    """A shell command, with only the length of each here-document."""
    if "<<" not in command:
        return command
    return re.sub(_HERE_DOCUMENT, lambda found: f"{found[1]}{length_of(found[3])}\n", command)


def shell_files(arguments: Json, cwd: str) -> list[str]:
    """The absolute paths of the existing files that a shell call names."""
    paths = []
    for folder, word in _words(command_of(arguments), folder_of(arguments)):
        # Claude Code reports the folder that the command ended in, where its `cd` has been made already.
        place = os.path.join(cwd, folder)
        parent, name = os.path.split(os.path.join(place if os.path.isdir(place) else cwd, word))
        names = [name]
        if "*" in name and os.path.isdir(parent) and os.access(parent, os.R_OK):
            import fnmatch

            names = fnmatch.filter(os.listdir(parent), name)[:_MOST_WORDS]
        paths += [os.path.join(parent, name) for name in names]
    return list(filter(os.path.isfile, paths))


def relative(path: str, root: str, cwd: str | None = None) -> str:
    """`path` relative to the top of the repository, or absolute if it is outside."""
    full = os.path.normpath(os.path.join(cwd or root, path))
    top = os.path.join(root, "")
    # The agent may know the repository by a symlink, as macOS does /tmp.
    inner = full if full.startswith(top) or "\0" in full else os.path.realpath(full)
    return inner[len(top) :].replace(os.sep, "/") if inner.startswith(top) else full


def without_hook_context(prompt: str) -> str:
    """What the user typed, without the text of hooks that Gemini CLI puts before and after it."""
    return re.sub(r"(?s)<hook_context>.*?</hook_context>", "", prompt).strip()


def exit_failure(code: object, output: object) -> str | None:
    """The error of a shell command with this exit code, in the form that Claude Code gives it."""
    return f"Exit code {code}\n{output or ''}".strip() if type(code) is int and code else None


def message_text(content: object) -> str:
    """The text of a message, which is one string or a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str)).strip()
