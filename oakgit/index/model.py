"""The static embedding model: which one, where it is kept, and what to say when there is none."""

from __future__ import annotations

import json
import os
import time
import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oakgit import files
from oakgit.index import tokens
from oakgit.store import prefetch

if TYPE_CHECKING:
    from oakgit.git.repo import Repo
    from oakgit.store.store import Store

DEFAULT_MODEL = "minishlab/blink-8M"
OFF = ("none", "off", "false", "no")
LAYOUT = 4
SETTING_SECONDS = 5  # how long a server trusts `oak.model`: asking git costs as much as a search


@dataclass(frozen=True, eq=False)
class Model:
    """A vector for each token, ready to be mapped into memory."""

    name: str
    fingerprint: str
    """A hash of the table, which an index records."""
    table: NDArray[np.int8]
    """A row for each token, then a row of zeros. Whole numbers make every dot product exact."""
    tokenizer: tokens.Tokenizer
    commonest: int
    """The token `the`. Vocabularies are in order of frequency from there on."""
    chance: float
    """The cosine that two unrelated words exceed once in a hundred times, in this model."""


class ModelStatus(NamedTuple):
    name: str
    ready: bool
    """True also when the user has turned the model off, as there is nothing to fix."""
    detail: str


def load_model(store: Store, *, download: bool = True) -> Model | None:
    """The user's model, set up on first use. A failure is remembered, so no later call waits on it."""
    name = _chosen(store.repo)
    if name.lower() in OFF:
        return None
    manifest = _manifest(name)
    try:
        if download and not os.path.exists(manifest):
            _set_up(store, name, again=False)
        saved = [entry.stat() for entry in os.scandir(os.path.dirname(manifest)) if entry.name != "lock"]
        return _open(manifest, frozenset((stat.st_size, stat.st_mtime_ns) for stat in saved))
    except (OSError, ValueError):
        return None


def check_model(store: Store, *, repair: bool = False) -> ModelStatus:
    """Whether search has its model. `repair` sets it up anew if it is missing or damaged."""
    import hashlib

    name = _chosen(store.repo)
    if name.lower() in OFF:
        return ModelStatus(name, True, "The model is turned off, so search uses keywords only.")
    manifest = _manifest(name)
    try:
        if repair and not check_model(store).ready:
            _set_up(store, name, again=True)
        if not os.path.exists(manifest):
            raise ValueError("it has not been set up yet")
        model = _open.__wrapped__(manifest, 0)
        if hashlib.sha256(model.table.data).hexdigest() != model.fingerprint:
            raise ValueError("its files are damaged")
    except (OSError, ValueError) as error:
        advice = "Run `oak doctor --fix` to try again, or name another with `git config oak.model`."
        return ModelStatus(name, False, f"Search uses keywords only, without {name}: {error}. {advice}")
    return ModelStatus(model.name, True, f"{model.name}, {model.table.shape[1]} dimensions")


def _chosen(repo: Repo) -> str:
    moment = int(time.monotonic() / SETTING_SECONDS)
    name = os.environ.get("OAK_MODEL") or _personal_model(repo, moment)
    if not name:
        return DEFAULT_MODEL
    folder = os.path.join(repo.root, os.path.expanduser(name))
    # A bare `owner/name` is always a hub id, or a cloned folder of that name could stand in for it.
    is_path = (
        name.startswith((".", "~")) or os.path.isabs(name) or ("/" not in name and os.path.isdir(folder))
    )
    return os.path.normpath(folder) if is_path and name.lower() not in OFF else name


@lru_cache(maxsize=8)
def _personal_model(repo: Repo, moment: int) -> str | None:
    return prefetch.answer(prefetch.model_setting, repo)


def _manifest(name: str) -> str:
    """The file that says how setting up `name` went. A folder whose files change is a new model."""
    identity = name
    if os.path.isabs(name) and os.path.isdir(name):
        identity += str(sorted((entry.name, entry.stat().st_mtime_ns) for entry in os.scandir(name)))
    folder = f"{LAYOUT}-{zlib.crc32(os.fsencode(identity)):08x}"
    return os.path.join(files.user_cache(), "models", folder, "model.json")


def _set_up(store: Store, name: str, *, again: bool) -> None:
    from oakgit.index import model_setup

    folder = os.path.dirname(manifest := _manifest(name))
    os.makedirs(folder, exist_ok=True)
    with files.lock(os.path.join(folder, "lock")):
        if again or not os.path.exists(manifest):
            store.note("Setting up the search model. This happens once.")
            facts = model_setup.install(name, folder, fall_back=name == DEFAULT_MODEL)
            files.write_atomic(manifest, json.dumps(facts).encode())


@lru_cache(maxsize=2)
def _open(manifest: str, saved: object) -> Model:
    folder = os.path.dirname(manifest)
    try:
        facts = json.loads(_read(manifest))
        if "failure" not in facts:
            table = np.asarray(np.load(os.path.join(folder, "table.npy"), mmap_mode="r"))
            contents = [_read(os.path.join(folder, name)) for name in tokens.FILES]
            if list(map(zlib.crc32, contents)) != facts.pop("checksums"):
                raise ValueError
            return Model(table=table, tokenizer=tokens.Tokenizer(*contents), **facts)
    except (OSError, EOFError, ValueError, LookupError, TypeError) as error:
        raise ValueError("its files are damaged") from error
    raise ValueError(facts["failure"])


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()
