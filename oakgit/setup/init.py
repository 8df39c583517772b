"""Setting a repository up for oak, and removing that set-up."""

import os
from dataclasses import dataclass
from pathlib import Path

from oakgit import files, settings
from oakgit.git import config, worktree
from oakgit.git.commits import refuse_left_out, refuse_unsafe_change
from oakgit.git.repo import Repo
from oakgit.setup.ci import installed_workflows, workflow
from oakgit.setup.seeding import Seeded, seed
from oakgit.store.filters import EVERYTHING
from oakgit.store.store import Store
from oakgit.team.merging import install_driver
from oakgit.writes.writing import Outcome, writing

_FILES = {
    settings.PATH: f"""# oakgit settings that the team shares. The commented values are the defaults.
format: {settings.FORMAT}

# commit:
#   mode: auto          # always: agents' new memories are committed at once too; manual: nothing is
#   prefix: "oak:"
#   signoff: false
# sources: []           # markdown to search where it lies, such as docs/adr/**
# auto_supersede: true
# enforcement: soft     # soft, medium or hard
# capture: true         # whether hooks keep a private journal of sessions
# retention_days: 365
""",
    ".oak/.gitignore": "# oakgit derives all else here from the files.\n*\n!.gitignore\n!config.yaml\n",
}
_FOLDERS = ("oak/memories", "oak/plans", "oak/insights")
_DERIVED = (".oak/index", ".oak/views", ".oak/ci")
_COMMIT_HOOKS = ("pre-commit", "commit-msg", "prepare-commit-msg")


@dataclass(frozen=True, kw_only=True)
class Initialized(Outcome):
    root: str
    created: tuple[str, ...]
    records: int
    model: str
    """What search will use, in words."""
    advice: tuple[str, ...]
    seeded: Seeded


@dataclass(frozen=True, kw_only=True)
class Deinitialized(Outcome):
    removed: tuple[str, ...]
    disconnected: tuple[str, ...]
    """The agents' files that oak was taken out of. They are left for the user to commit."""
    kept: tuple[str, ...]


def init(store: Store, *, ci: str | None = None, ci_source: str | None = None) -> Initialized:
    """Write the settings, the ignore rules and the folders where they are missing, and fetch the model.

    `ci` adds a workflow for `github` or `gitlab`, which installs oakgit from the requirement `ci_source`.
    """
    from oakgit.index.knowledge import knowledge_index
    from oakgit.index.model import check_model
    from oakgit.sessions.sql import build_database

    repo = store.repo
    texts = dict(_FILES)
    advice: list[str] = []
    if ci:
        flow = workflow(repo, ci, ci_source)
        texts[flow.path] = flow.text
        advice += flow.advice
    missing = [path for path in texts if not os.path.exists(files.inside(repo.root, path))]
    empty = [folder for folder in _FOLDERS if not any(Path(repo.root, folder).glob("*"))]
    wanted = {path: texts[path] for path in missing if not repo.left_out(path)}
    wanted |= {f"{folder}/.gitkeep": "" for folder in empty if not repo.left_out(folder)}
    ignored, is_private = sorted(worktree.ignored(repo, wanted)), worktree.ignores_folder(repo, "oak")
    with writing(store) as writer:
        for path, text in wanted.items():
            if is_private or path in ignored:
                files.write_atomic(files.inside(repo.root, path), text.encode())
            else:
                writer.put(path, text)
        outcome = writer.commit("set up", subject="set up the knowledge store")
    model = check_model(store, repair=True)
    knowledge_index(store)
    build_database(store)
    if is_private:
        advice.append("Git ignores oak/, so your memories stay in this clone and are never committed.")
        ignored = []
    advice += [
        f"Git ignores {path}, so it won't be shared. `git check-ignore -v {path}` says why."
        for path in ignored
    ]
    return Initialized(
        **vars(outcome),
        root=repo.root,
        created=tuple(wanted),
        records=store.catalog().count(EVERYTHING),
        model=model.detail,
        advice=(*advice, *_advice(store)),
        seeded=seed(store),
    )


def _advice(store: Store) -> list[str]:
    from oakgit.transfer.discovery import sources

    repo = store.repo
    advice = [
        f"Found {kind} at {path}: `oak import {path}` brings it in." for path, kind in sources(repo).items()
    ]
    hooks = Path(config.hooks_folder(repo))
    if any(os.access(hooks / name, os.X_OK) for name in _COMMIT_HOOKS):
        advice.append(
            "This repository has commit hooks, which oak's commits skip. `git config oak.runHooks true` runs "
            f"them, and commit.prefix and commit.signoff in {settings.PATH} fit its messages to your rules."
        )
    return advice


def deinit(store: Store) -> Deinitialized:
    """Remove the agents' set-up and all that is derived. Knowledge, the journal and edited settings stay."""
    from oakgit.agents.install.connect import uninstall_agents

    repo, root = store.repo, store.repo.root
    refuse_left_out(repo, list(_FILES))
    # A file that differs has the team's own settings, or is OAK's, which uses the same names.
    ours = [
        path
        for path in _FILES
        if (files.read_inside(root, path) or b"").split() == _FILES[path].encode().split()
    ]
    ours += [path for folder in _FOLDERS if files.read_inside(root, path := f"{folder}/.gitkeep") == b""]
    refuse_unsafe_change(repo, ours)
    folders = [path for path in _DERIVED if os.path.isdir(files.inside(root, path))]
    agents = uninstall_agents(store)
    for note in agents.notes:
        store.note(note)
    if repo.personal("merge.oak.driver"):
        install_driver(store, remove=True)
    with writing(store) as writer:
        for path in ours:
            writer.put(path, None)
        outcome = writer.commit("take away", subject="take oak's set-up away")
        writer.catalog.close()
    _remove_derived(repo)
    places = [*(Path(root, name) for name in ("oak", *_FILES, *folders)), Path(repo.private)]
    kept = [place.relative_to(root) if place.is_relative_to(root) else place for place in places]
    return Deinitialized(
        **vars(outcome),
        removed=(*ours, *(path for path in folders if not Path(root, path).exists())),
        disconnected=tuple(change.path for change in agents.changes),
        kept=(
            *(place.as_posix() for place in kept if Path(root, place).exists()),
            *installed_workflows(repo),
        ),
    )


def _remove_derived(repo: Repo) -> None:
    from oakgit.sessions import database
    from oakgit.store import derived

    database.remove(database.location(repo))
    Path(repo.root, ".oak/ci/activities.untracked").unlink(missing_ok=True)  # which oak 0.1 left
    for name in _DERIVED:
        if not repo.tracked(name):
            derived.remove(files.inside(repo.root, name))
    for folder in (Path(repo.root, ".oak"), Path(repo.root, "oak")):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
