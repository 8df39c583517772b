"""The team's settings, from `.oak/config.yaml`.

The file is tracked, so it is untrusted: whatever names a command, an endpoint or a path outside the
repository is a personal setting instead (`Repo.personal`). Hooks import this module, so it loads little.
"""

from __future__ import annotations

import json
import os
import re

from oakgit import files
from oakgit.errors import FileError, OakError
from oakgit.git.repo import GitError, Repo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PATH = ".oak/config.yaml"
FORMAT = 1
MAX_BYTES = 64 * 1024
_CACHE = ".oak/index/settings.json"
_SWITCHES = ("capture", "auto_supersede")

SHARED = (
    *("oak/memories", "oak/plans", "oak/backlog", "oak/feedback"),
    *("oak/insights", "oak/constitution.md", ".oak"),
)
"""What a team shares through oak. Anything else under oak/ is the project's own, and may well be code."""


class Settings:
    """Every team setting, at its default until the file says otherwise."""

    format: int = FORMAT
    """The record format of this store."""
    commit_mode: str = "auto"
    """`auto` leaves an agent's writes for its next commit, unless they change a status; `always` commits
    those too; and `manual` leaves every write waiting."""
    commit_prefix: str = "oak:"
    commit_signoff: bool = False
    sources: list[str] = []  # noqa: RUF012
    """Globs of existing markdown that is searched where it lies, and never written."""
    exclude: list[str] = []  # noqa: RUF012
    """Globs that code search leaves out."""
    auto_supersede: bool = True
    enforcement: str = "soft"
    capture: bool = True
    """Whether hooks record sessions in the private journal."""
    retention_days: int = 365
    inject_tokens: int = 1100
    """The most that one hook adds to an agent's context."""
    prices: dict[str, dict[str, float]] = {}  # noqa: RUF012
    """Dollars per million tokens, by model and kind of token, over the built-in table."""
    fault: tuple[int, str] | None = None
    """The line and the cause, while the file is broken. Writes then wait, and no session expires."""

    @property
    def problem(self) -> FileError | None:
        return FileError(PATH, *self.fault) if self.fault else None


def load(root: str) -> Settings:
    """The settings of the checkout at `root`. A store in a newer format is refused."""
    settings = Settings()
    stamp = [FORMAT, files.stamp(files.inside(root, PATH))]
    if absent := None in stamp:
        if not (repo := Repo.find(root)).may_be_sparse():
            return settings
        stamp.append(files.stamp(os.path.join(repo.git_dir, "index")))
    # Importing a YAML parser costs more than a whole hook may, so the parsed values are kept as JSON.
    try:
        cached_stamp, values, last_good = json.loads(files.read_inside(root, _CACHE) or b"")
    except (ValueError, TypeError, RecursionError):
        cached_stamp, last_good = None, ""
    if cached_stamp != stamp:
        if absent:
            values = _left_out(repo)
        else:
            values, last_good = _on_disk(root, last_good)
        if os.access(root if absent else os.path.join(root, ".oak"), os.W_OK):
            cache = os.path.join(files.derived_folder(root, "index"), os.path.basename(_CACHE))
            files.write_atomic(cache, json.dumps([stamp, values, last_good]).encode())
    vars(settings).update(values)
    return settings


def _on_disk(root: str, last_good: object) -> tuple[dict[str, Any], object]:
    """The file's values, and the last text of it that wasn't broken."""
    data = files.read_inside(root, PATH, MAX_BYTES + 1) or b""
    try:
        return parse(data), data.decode()
    except FileError as error:
        committed = Repo.find(root).git_bytes("cat-file", "blob", f"HEAD:{PATH}", ok=(0, 128))
        values = _salvage(committed, str(last_good).encode(errors="replace"), data)
        return values | {"fault": [error.line, error.cause]}, last_good


def _left_out(repo: Repo) -> dict[str, Any]:
    """The team's settings hold in a sparse checkout that doesn't show them, too."""
    data = b"\0"  # says nothing, so `_salvage` takes the careful side
    try:
        data = repo.git_bytes("cat-file", "blob", f":{PATH}") if repo.left_out(PATH) else b""
        return parse(data)
    except FileError as error:
        return _salvage(data) | {"fault": [error.line, error.cause]}
    except GitError:  # a partial clone, offline
        return _salvage(data) | {"fault": [1, "git can't fetch it; run `git sparse-checkout add .oak`"]}


def _salvage(*versions: bytes) -> dict[str, Any]:
    """What to go by while the file is broken, from its versions, oldest first, read a key at a time.

    Both sides of a conflict count. Whatever can't be undone is done only if nothing speaks against it.
    """
    from difflib import get_close_matches

    stated: list[dict[str, Any]] = []
    for data in versions:
        if len(data) > MAX_BYTES or b"\0" in data:  # no telling what it says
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

    Keys that oak doesn't know are passed over unless they look like a slip: OAK keeps its own here.
    """
    from difflib import get_close_matches

    from oakgit import plainyaml

    if len(data) > MAX_BYTES:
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
    readers = _readers()
    for name in sorted(nodes, key=lambda name: name != "format"):
        node = nodes[name]
        if name not in readers:
            inner = name.removeprefix("commit_")
            if inner in readers or (f"commit_{name}" in readers and "commit_mode" in nodes):
                place = "at the left margin" if inner in readers else "indented under `commit:`"
                raise FileError(PATH, node.line, f"{inner} belongs {place}")
            if near := get_close_matches(name, readers, 1, 0.85):
                typed, meant = (each.replace("commit_", "commit.") for each in (name, near[0]))
                raise FileError(PATH, node.line, f"unknown setting {typed!r}, perhaps for {meant!r}")
        elif node.value is not None:
            try:
                values[name] = readers[name](node.value)
            except (ValueError, TypeError, AttributeError) as error:
                cause = error if isinstance(error, ValueError) else "this isn't the kind of value it takes"
                raise FileError(PATH, node.line, f"{name}: {cause}") from None
    return values


def _readers() -> dict[str, Callable[[Any], Any]]:
    from oakgit.parsing import choice, flag, several, whole

    def supported(value: str) -> int:
        if (number := whole(value)) > FORMAT:
            raise OakError(
                f"This store is in format {number}, and this oak reads format {FORMAT}. Upgrade oakgit."
            )
        return number

    def globs(value: object) -> list[str]:
        if any(re.search("[\0-\x1f\ud800-\udfff]", glob) for glob in several(value)):
            raise ValueError("a glob holds a control character")
        return several(value)

    return {
        "format": supported,
        "commit_mode": lambda value: choice(value, ("auto", "always", "manual")),
        "commit_prefix": lambda value: " ".join(value.split()),
        "commit_signoff": flag,
        "sources": globs,
        "exclude": globs,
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
    from io import StringIO

    from ruamel.yaml import YAML

    from oakgit import plainyaml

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
