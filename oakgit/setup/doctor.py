"""Finding what is wrong with an installation, and saying how to fix it."""

import os
import re
from dataclasses import dataclass

from oakgit.errors import OakError
from oakgit.git import config, worktree
from oakgit.git.worktree import ignores_folder
from oakgit.prose import counted
from oakgit.store.filters import EVERYTHING
from oakgit.store.store import Store
from oakgit.writes.status import status

_OLDEST_GIT = (2, 34)


@dataclass(frozen=True)
class Check:
    name: str
    state: str
    """ok, warning or failed."""
    detail: str
    remedy: str | None = None


@dataclass(frozen=True)
class Diagnosis:
    ok: bool
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class Rebuilt:
    records: int
    strategy: str
    model: str


def reindex(store: Store) -> Rebuilt:
    """Throw the index away and build it from the files, trying the model again too."""
    from oakgit.index.engine import discard
    from oakgit.index.knowledge import NAME, knowledge_index
    from oakgit.index.model import check_model
    from oakgit.sessions.sql import build_database

    model = check_model(store, repair=True)
    store.catalog().rebuild()
    discard(store, NAME)
    build_database(store)
    return Rebuilt(store.catalog().count(EVERYTHING), knowledge_index(store).strategy, model.detail)


def doctor(store: Store, *, fix: bool = False) -> Diagnosis:
    """Check git, the model, the index and the files. `fix` repairs the model and the index."""
    if fix:
        reindex(store)
    checks = [*_git(store), _model(store), _index(store), *_files(store)]
    return Diagnosis(all(check.state != "failed" for check in checks), tuple(checks))


def _git(store: Store) -> list[Check]:
    repo = store.repo
    version = config.version(repo)
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        return [Check("git", "failed", version, "Install git 2.34 or newer.")]
    lock = os.path.join(repo.git_dir, "index.lock")
    is_private = ignores_folder(repo, "oak")
    version += "; it ignores oak/, so nothing is shared" if is_private else ""
    problems = [
        (
            not repo.author(),
            "git has no identity, so writes wait uncommitted",
            "Set user.name and user.email with `git config`, then run `oak commit`.",
        ),
        (
            os.path.exists(lock),
            "git's index is locked",
            f"If no git is running, one was killed: remove {lock}, then run `oak commit`.",
        ),
        (
            worktree.ignored(repo, ["oak/memories/any.md"]) and not is_private,
            "git ignores oak/memories but not the rest of oak/, so memories wait uncommitted",
            "Remove the rule that `git check-ignore -v oak/memories/any.md` names, or ignore all of oak/.",
        ),
        (
            worktree.listed(
                repo, [".oak/ci/activities*", ".oak/ci/.gitignore", ".oak/index"], untracked=False
            ),
            "git tracks derived files under .oak, which may hold someone's prompts",
            "Run `git rm -r --cached --ignore-unmatch .oak/ci .oak/index`, and commit.",
        ),
        (
            repo.left_out("oak"),
            "this sparse checkout leaves knowledge out",
            "Run `git sparse-checkout add oak .oak`.",
        ),
        (
            not config.is_sha1(repo),
            "pygit2 can't read a SHA-256 repository",
            "Only --at, `oak remote` and reviewing a branch that isn't checked out need that.",
        ),
    ]
    warnings = [Check("git", "warning", detail, remedy) for found, detail, remedy in problems if found]
    return warnings or [Check("git", "ok", version)]


def _model(store: Store) -> Check:
    from oakgit.index.model import check_model

    model = check_model(store)
    remedy = "Run `oak doctor --fix` while online, or name a model2vec folder with `git config oak.model`."
    if model.ready:
        return Check("model", "ok", model.detail)
    return Check("model", "warning", model.detail, remedy)


def _index(store: Store) -> Check:
    from oakgit.index.knowledge import knowledge_index

    try:
        catalog = store.catalog()
        if not catalog.is_intact():
            catalog.rebuild()
        strategy = knowledge_index(store).strategy
    except (OakError, OSError) as error:
        return Check(
            "index", "failed", str(error), "Make .oak writable and free some disk, then run `oak reindex`."
        )
    return Check("index", "ok", f"{counted(catalog.count(EVERYTHING), 'record')}, {strategy} search")


def _files(store: Store) -> list[Check]:
    state = status(store)
    problems = [f"{problem.path}:{problem.line}: {problem.message}" for problem in state.problems]
    problems += [str(store.settings.problem)] if store.settings.problem else []
    findings = [Check("files", "failed", text, "Edit it, or try `oak check --fix`.") for text in problems]
    findings = findings or [Check("files", "ok", "every record can be read")]
    if state.waiting:
        findings.append(
            Check("writes", "warning", f"{len(state.waiting)} not committed yet", "Run `oak commit`.")
        )
    if state.lost:
        findings.append(Check("writes", "warning", f"{len(state.lost)} on no branch", "Run `oak restore`."))
    return findings
