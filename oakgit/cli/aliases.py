"""Other ways to spell a command line: OAK's `oak ci …`, what people guess, and text with a leading dash."""

import re

from oakgit.errors import UsageError

_JSON_BY_DEFAULT = ("search", "context", "remember")
_FORMAT_IS_F = ("search", "remember", "memories", "sessions", "resolve")
_RENAMED = {"restore": ["restore-backup"]}
_GUESSES = {
    "done": ["plans", "done"],
    "abandon": ["plans", "abandon"],
    "plan": ["plans"],
    "list": ["memories"],
    "version": ["--version"],
}
_TEXT = re.compile(r"-[^=\s]*\s")


def translate(arguments: list[str]) -> list[str]:
    """The same command line in oak's own spelling."""
    # No option has a space in its name, so "--force skips the hooks" is text. oak drops the newline again.
    arguments = [f"\n{word}" if _TEXT.match(word) else word for word in arguments]
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if "-C" not in options[:-1]:
        return _own(arguments)
    at = options.index("-C")  # only the root command has it, wherever it is typed
    return arguments[at : at + 2] + _own(arguments[:at] + arguments[at + 2 :])


def _own(arguments: list[str]) -> list[str]:
    match arguments:
        case ["ci", *rest]:
            return _from_oak(rest)
        case ["help", *rest]:
            return [*_own(rest), "--help"]
        case ["--json", *rest] if rest and "--" not in rest:
            return [*_own(rest), "--json"]
        case [command, *rest] if command in _GUESSES:
            return [*_GUESSES[command], *rest]
    return arguments


def _from_oak(arguments: list[str]) -> list[str]:
    if not arguments or arguments[0].startswith("-"):
        return ["--help"]
    command, *rest = arguments
    if command == "sync":  # git does the syncing; what is left is to rebuild what is derived
        full, dry = ({*rest} & {short, long} for short, long in (("-f", "--full"), ("-n", "--dry-run")))
        return [
            *(["status"] if dry else ["reindex"] if full else ["team", "start"]),
            *{*rest} & {"--json", "--help"},
        ]
    form, kept, words = "json" if command in _JSON_BY_DEFAULT else "text", [], iter(rest)
    for word in words:
        if word == "--":
            kept += [word, *words]
        elif command in (*_FORMAT_IS_F, "context") and word.partition("=")[0] == "--format":
            form = word.partition("=")[2] or next(words, "")
        elif command in _FORMAT_IS_F and word == "-f":
            form = next(words, "")
        else:
            kept.append(word)
    if form not in ("json", "text", "markdown"):
        raise UsageError(f"The format is json or text, not {form!r}.")
    defaults = ["--json"] if form == "json" else []
    if command == "search" and not any(word.startswith(("-t", "--type")) for word in kept):
        defaults += ["--type", "all"]
    return [*_RENAMED.get(command, [command]), *defaults, *kept]
