"""Parsing and editing `.oak/config.yaml`, and what to go by while it is broken."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from io import StringIO
from typing import Any

from oakgit import files, plainyaml
from oakgit.errors import FileError, OakError
from oakgit.git import history
from oakgit.git.repo import GitError, Repo
from oakgit.parsing import choice, flag, several, whole
from oakgit.settings import FORMAT, PATH

_MAX_BYTES = 64 * 1024
_SWITCHES = ("capture", "auto_supersede")


def read_from_disk(root: str, last_good: object) -> tuple[dict[str, Any], object]:
    """The file's values, and the last text of it that wasn't broken."""
    data = files.read_inside(root, PATH, _MAX_BYTES + 1) or b""
    try:
        return parse(data), data.decode()
    except FileError as error:
        committed = history.blob(Repo.find(root), f"HEAD:{PATH}", fetch=False)
        values = _cautious_values(committed, str(last_good).encode(errors="replace"), data)
        return values | {"fault": [error.line, error.cause]}, last_good


def read_from_index(repo: Repo) -> dict[str, Any]:
    """The values of a file that a sparse checkout leaves out, since the team's settings still apply."""
    try:
        data = history.blobs(repo, [f":{PATH}"])[f":{PATH}"] if repo.left_out(PATH) else b""
    except (GitError, KeyError):  # a partial clone, offline
        cause = "git can't fetch it; run `git sparse-checkout add .oak`"
        return _cautious_values() | {"capture": False, "fault": [1, cause]}
    try:
        return parse(data)
    except FileError as error:
        return _cautious_values(data) | {"fault": [error.line, error.cause]}


def _cautious_values(*versions: bytes) -> dict[str, Any]:
    """The values to use while the file is broken, read a key at a time from its versions, oldest first.

    Both sides of a conflict count. A switch is off if any version turns it off, or seems to try.
    """
    stated: list[dict[str, Any]] = []
    for data in versions:
        if len(data) > _MAX_BYTES or b"\0" in data:  # no telling what it says
            stated.append({"capture": False})
            continue
        text = re.sub(r"(?m)^\s*#.*|^[<=>|]{7}.*", "", data.decode("utf-8-sig", "replace"))
        for entry in re.split(r"(?m)^(?=[^\s\]}-])", text):
            try:
                stated.append(parse(entry.encode()))
            except FileError:
                words = re.findall(r"\w+", entry.lower())
                stated += [{name: False} for name in _SWITCHES if get_close_matches(name, words, 1, 0.8)]
    values = {name: value for entry in stated for name, value in entry.items()}
    values |= {name: all(entry.get(name, True) for entry in stated) for name in _SWITCHES}
    values["exclude"] = sorted({glob for entry in stated for glob in entry.get("exclude", ())})
    return values | {"commit_mode": "manual", "retention_days": 0}


def parse(data: bytes) -> dict[str, Any]:
    """The values that a settings file sets, by attribute of `Settings`.

    Keys that oak doesn't know are passed over unless they look like a typo: OAK keeps its own here.
    """
    if len(data) > _MAX_BYTES:
        raise FileError(PATH, 1, "the settings are over the limit of 64 KiB")
    root = plainyaml.load(plainyaml.decode(PATH, data).removeprefix("\ufeff"), PATH)
    if root is None:
        return {}
    if root.entries is None:
        raise FileError(PATH, root.line, "expected settings as `key: value` lines")
    nodes: dict[str, plainyaml.Node] = {}
    for key, node in root.entries:
        name = plainyaml.normal(str(key.value))
        if name == "commit" and node.entries is not None:
            nodes |= {f"commit_{plainyaml.normal(str(inner.value))}": value for inner, value in node.entries}
        else:
            nodes["commit_mode" if name == "commit" else name] = node
    values = {}
    for name in sorted(nodes, key=lambda name: name != "format"):
        node = nodes[name]
        if name not in _READERS:
            inner = name.removeprefix("commit_")
            if inner in _READERS or (f"commit_{name}" in _READERS and "commit_mode" in nodes):
                place = "at the left margin" if inner in _READERS else "indented under `commit:`"
                raise FileError(PATH, node.line, f"{inner} belongs {place}")
            if near := get_close_matches(name, _READERS, 1, 0.85):
                typed, meant = (each.replace("commit_", "commit.") for each in (name, near[0]))
                raise FileError(PATH, node.line, f"unknown setting {typed!r}, perhaps for {meant!r}")
        elif node.value is not None:
            try:
                values[name] = _READERS[name](node.value)
            except (ValueError, TypeError, AttributeError) as error:
                cause = error if isinstance(error, ValueError) else "this isn't the kind of value it takes"
                raise FileError(PATH, node.line, f"{name}: {cause}") from None
    return values


def _supported_format(value: str) -> int:
    if (number := whole(value)) > FORMAT:
        raise OakError(
            f"This store is in format {number}, and this oak reads format {FORMAT}. Upgrade oakgit."
        )
    return number


def _globs(value: object) -> list[str]:
    if any(re.search("[\0-\x1f\ud800-\udfff]", glob) for glob in several(value)):
        raise ValueError("a glob holds a control character")
    return several(value)


_READERS: dict[str, Callable[[Any], Any]] = {
    "format": _supported_format,
    "commit_mode": lambda value: choice(value, ("auto", "always", "manual")),
    "commit_prefix": lambda value: " ".join(value.split()),
    "commit_signoff": flag,
    "sources": _globs,
    "exclude": _globs,
    "auto_supersede": flag,
    "enforcement": lambda value: choice(value, ("soft", "medium", "hard")),
    "capture": flag,
    "retention_days": whole,
    "inject_tokens": whole,
    "prices": lambda table: {
        model: {kind: float(price) for kind, price in row.items()} for model, row in table.items()
    },
}


def change(root: str, key: str, value: object) -> None:
    """Set one key of the file, or remove it with None, keeping the comments and the other keys."""
    from ruamel.yaml import YAML

    data = files.read_inside(root, PATH) or b""
    known = parse(data)
    text = plainyaml.with_plain_spaces(data.decode("utf-8-sig"))
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.load(text.replace("\r\n", "\n"))
    if document is None:  # ruamel.yaml keeps no comments of a document that has no keys
        document = yaml.load(f"{text}\nformat: {known.get('format', FORMAT)}\n".lstrip("\n"))
    if value is None:
        document.pop(key, None)
    else:
        document[key] = value
    output = StringIO(newline="\r\n" if "\r\n" in text else "\n")
    yaml.dump(document, output)
    files.write_atomic(files.inside(root, PATH), output.getvalue().encode())
