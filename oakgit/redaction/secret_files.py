"""Files that hold secrets, known by their names, and the commands that show or write them."""

import re

NAME = (
    r"(?i)\.env(rc|[._-].*|\*)?|\.dev\.vars|\.?(secrets?|credentials)|id_(rsa|dsa|ecdsa|ed25519).*"
    r"|[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials|\.dockercfg|kubeconfig"
    r"|(.*[._-])?(secrets?|credentials?|service[_-]?account)([._-].*)?\.(json|ya?ml|toml|ini|txt|xml|properties)"
    r"|.*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(\.backup)?)"
)
FOLDER = r"/(\.ssh|\.aws|\.gnupg|\.?secrets)/"

# One of these is in every such path. Testing for them first saves a hook from compiling the patterns.
_CUES = (
    ".env .dev.vars secret credential id_ netrc npmrc pypirc pgpass htpasswd docker kube account .pem .key"
    " .p8 .p12 .pfx .ppk .jks .kdbx .tf .ssh .aws .gnupg environ"
)
_ELSEWHERE = r"(?:\.kube/config|\.docker/config\.json|/proc/\w+/environ|/run/secrets/\w+)$"
# These load a file into a program's environment, and show nothing of it.
_LOADS = r"(?:\bsource|(?<!\S)\.|--env-file|-var-file|\bdotenv -[ef]|\bssh -i)[ =]\S+"
_PRINTS_THE_ENVIRONMENT = (
    r"(?:^|[;&|\n(]|\bexec .*) *(?:printenv\b|(?:env|set|export(?: -p)?) *(?:$|[|;&\n]))"
)
_WRITES = r"""(?:>+|\btee (?:-a )?|\bsed -i.* ) *["']?([^\s"';|&]+)"""
_VARIABLE = r"""(?m)^((?:export |declare -x )?[A-Z][A-Z\d_]*+=)(?:["'].*|\S++(?=\r?$))"""
_LONGEST_READ = 10_000


def may_show(command: str) -> bool:
    """Whether a command, or a list of paths, could print a file of secrets or the environment."""
    command = command[:_LONGEST_READ]
    if any(word in command for word in ("env", "set", "export")) and re.search(
        _PRINTS_THE_ENVIRONMENT, command
    ):
        return True
    if not _has_a_cue(command):
        return False
    if "echo" not in command:
        command = re.sub(_LOADS, "", command)
    return any(map(_is_secret_file, re.split(r"""[\s"'=<>|;&(),:]+""", command)))


def quotes(output: str) -> bool:
    """Whether output has lines of such a file, as grep, head and diff label them."""
    output = output[:_LONGEST_READ]
    # After `path:`, a single space starts a message about the file, and anything else is grep's match.
    label = r"(?m)^(?:(?:\+\+\+|---|==>|File:) )([^\s:]+)|^([^\s:]+):(?! \S)"
    return _has_a_cue(output) and any(_is_secret_file("".join(path)) for path in re.findall(label, output))


def without_values(output: str) -> str:
    """Output without the values of its `NAME=value` lines, for when the command doesn't name their file."""
    return re.sub(_VARIABLE, r"\1…", output) if "=" in output else output


def among(folder: str, names: list[str]) -> list[str]:
    """Those of a folder's files that hold secrets. `folder` is empty or ends with a slash."""
    if not _has_a_cue(folder + " ".join(names)):
        return []
    if re.search(FOLDER, f"/{folder}"):  # which may also hold the code that handles them
        data = [name for name in names if re.fullmatch(NAME, "secrets" + "".join(name.partition(".")[1:]))]
        return list({*data, *among("", names)})
    return [name for name in names if re.fullmatch(NAME, name)]


def written_by(command: str) -> str | None:
    """The file of secrets whose new content stands in a command."""
    targets = re.findall(_WRITES, command[:_LONGEST_READ])
    return next(filter(_is_secret_file, targets), None)


def _has_a_cue(text: str) -> bool:
    text = text.lower()
    return any(cue in text for cue in _CUES.split())


def _is_secret_file(word: str) -> bool:
    # A bare `secrets` is more often a subcommand or a word to search for, and `process.env` is code.
    if len(word) > 300 or word.isalpha() or word.endswith(("process.env", "meta.env")):
        return word == "kubeconfig"
    path = "/" + word.rstrip("\\").replace("\\", "/")  # it may end with the escape of a closing quote
    return bool(re.fullmatch(NAME, path.rpartition("/")[2]) or re.search(f"{FOLDER}|{_ELSEWHERE}", path))
