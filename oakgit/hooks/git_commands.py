"""What oak does around an agent's own git commands, so that its memories travel with its work."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oakgit.errors import OakError
from oakgit.git.processes import split_options
from oakgit.git.repo import Repo
from oakgit.journal import tools, writes
from oakgit.prose import counted
from oakgit.store.store import Store
from oakgit.writes import amended, lost, messages, next_commit
from oakgit.writes.waiting import Waiting

if TYPE_CHECKING:
    from oakgit.agents.adapters import HookEvent

# What may come earlier in the same line without being disturbed by oak's commit, or by its staged files.
_BEFORE_PUSH = {"add", "branch", "config", "diff", "fetch", "log", "ls-files", "ls-remote", "pull"}
_BEFORE_PUSH |= {"remote", "rev-parse", "show", "status"}
_BEFORE_COMMIT = _BEFORE_PUSH - {"pull"} | {"checkout", "switch", "mv", "rm", "restore", "reset", "clean"}
_MAY_DROP_WORK = {"reset", "clean", "checkout", "switch", "restore", "stash", "branch", "worktree"}
_OPENS_PULL_REQUEST = (["gh", "pr", "create"], ["gh", "pr", "new"], ["glab", "mr", "create"])
_PUSHES_NO_BRANCH = {"--delete", "-d", "--dry-run", "-n", "--help", "-h"}
_PREFIX = re.compile(r"\w+=.*|-.*|\d+[smh]?|[{!]|if|then|else|do|command|env|exec|time|timeout|nice", re.S)
_SEPARATORS = "();|&\n"


@dataclass(frozen=True)
class _Command:
    folder: str
    name: str
    """Git's subcommand. Opening a pull request counts as `push`."""
    arguments: list[str]


def before(home: Repo, event: HookEvent) -> None:
    """Stage what waits before a commit, commit it before a push, and note what is lost already."""
    line = tools.command_of(event.get("input"))
    commands = list(_commands(line, os.path.join(event["cwd"] or home.root, tools.folder_of(event["input"]))))
    if (event.get("tool") or "").endswith("create_pull_request"):
        commands = [_Command(home.root, "push", [])]
    main = [each for each in commands if each.name in ("commit", "push")]
    main += [each for each in commands if each.name in _MAY_DROP_WORK]
    if not (repo := main and _repo_with_writes(main[0].folder)):
        return
    store, done = Store(repo.root), dict[str, Any](line=writes.digest(line), root=repo.root)
    commands = [each for each in commands if _repo_with_writes(each.folder, repo.root)]
    if any(each.name in _MAY_DROP_WORK for each in commands):
        done["lost"] = [write.id for write in lost.find(store)]
        # A deleted branch may have been merged elsewhere, and a file that was put back would block the pull.
        done["put_back"] = not any(map(_deletes_branch_or_worktree, commands))
    if _first(commands, "commit", _BEFORE_COMMIT):
        done["staged"] = next_commit.stage(store)
    elif (push := _first(commands, "push", _BEFORE_PUSH)) and _pushes_head(push, repo.branch()):
        done["commit"] = next_commit.commit_before_push(store)
    done["amends"] = any("--amend" in each.arguments for each in commands)
    done["pushes"] = any(each.name == "push" for each in commands)
    _note_file(home).write_text(json.dumps(done))


def after(home: Repo, event: HookEvent) -> str:
    """Finish what `before` began for this command, and give what the agent should know."""
    try:
        done = json.loads(_note_file(home).read_bytes())
    except (OSError, ValueError):
        return ""
    if done["line"] != writes.digest(tools.command_of(event.get("input"))):
        return ""
    _note_file(home).unlink(missing_ok=True)
    store, said = Store(done["root"]), list[str]()
    if done.get("staged"):
        next_commit.unstage(store, done["staged"])
    if "lost" in done:
        said += _after_dropping(store, done["lost"], put_back=done["put_back"])
    if done["amends"] and (mixed := amended.find(store)):
        said.append(
            f"Your code is in oak's commit {mixed[0].commit[:7]}. `oak commit --split` separates them."
        )
    if done.get("commit"):
        said.append(f"oak committed the memories that were left. {messages.head_moved(done['commit'])}")
    elif done["pushes"] and (left := Waiting(store.repo).uncommitted):
        said.append(
            f"The push lacks {counted(len(left), 'uncommitted change')} to memories: see `oak status`."
        )
    return " ".join(said)


def _deletes_branch_or_worktree(command: _Command) -> bool:
    return command.name in ("branch", "worktree") and bool({"-D", "remove"}.intersection(command.arguments))


def _after_dropping(store: Store, lost_before: list[str], *, put_back: bool) -> Iterator[str]:
    if not (gone := {write.id for write in lost.find(store)}.difference(lost_before)):
        return
    kept = next_commit.keep_new_memories(store, lost_before) if put_back else []
    if kept:
        paths = ", ".join(sorted({path for write in kept for path in write.paths}))
        yield f"oak put back {paths}, uncommitted. Delete any that is no longer true."
    if left := gone.difference(write.id for write in kept):
        yield f"That dropped {counted(len(left), 'change')} to memories, which `oak restore` brings back."


def _note_file(repo: Repo) -> Path:
    return Path(repo.git_dir, "oak-agent-command.json")


def _repo_with_writes(folder: str, root: str | None = None) -> Repo | None:
    with suppress(OakError, OSError, ValueError):
        repo = Repo.find(folder)
        return repo if writes.any_made(repo) and root in (None, repo.root) else None
    return None


def _first(commands: list[_Command], name: str, harmless: set[str]) -> _Command | None:
    """The first command of that name, if only harmless ones come before it."""
    first = next((each for each in commands if each.name not in harmless), None)
    return first if first and first.name == name else None


def _pushes_head(push: _Command, branch: str | None) -> bool:
    refspecs = [word for word in push.arguments if not word.startswith("-")][1:]
    if _PUSHES_NO_BRANCH.intersection(push.arguments) or not refspecs:
        return not {"--tags", *_PUSHES_NO_BRANCH}.intersection(push.arguments)
    sources = (refspec.lstrip("+").partition(":")[0].removeprefix("refs/heads/") for refspec in refspecs)
    # A variable or a substitution there is nearly always the current branch.
    return any(source in ("HEAD", "@", branch) or source.startswith(("$", "`")) for source in sources)


def _commands(line: str, folder: str) -> Iterator[_Command]:
    """The git commands of a shell line, each with the folder that it runs in."""
    outer: list[str] = []
    for words, separator in _simple_commands(line):
        while words and _PREFIX.fullmatch(words[0]):
            words = words[1:]
        program = os.path.basename(words[0]).removesuffix(".exe") if words else ""
        if program in ("cd", "pushd") and words[1:]:
            folder = os.path.join(folder, os.path.expanduser(words[-1]))
        elif program in ("sh", "bash", "zsh") and words[1:2] in (["-c"], ["-lc"]) and words[2:]:
            yield from _commands(words[2], folder)
        elif [program, *words[1:3]] in _OPENS_PULL_REQUEST:
            yield _Command(folder, "push", [])
        elif program == "git":
            options, command = split_options(words[1:])
            moves = (value for option, value in pairwise(options) if option == "-C")
            if command:
                yield _Command(os.path.join(folder, *map(os.path.expanduser, moves)), command[0], command[1:])
        for mark in separator:
            if mark == "(":
                outer.append(folder)
            elif mark == ")" and outer:
                folder = outer.pop()


def _simple_commands(line: str) -> Iterator[tuple[list[str], str]]:
    """The words of each command, without redirections, and the operator that ends it."""
    line = re.sub(r"(?m)^\s*#.*|\\\n| \d?>>?&? ?[\w./-]+", " ", tools.without_heredocs(line))
    lexer = shlex.shlex(line, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    with suppress(ValueError):  # a quotation mark that isn't closed
        for word in lexer:
            if word and not word.strip(_SEPARATORS):
                yield words, word
                words = []
            else:
                words.append(word)
    yield words, ""
