"""What `git commit` does around a commit: the user's hooks, if they have asked for them, and housekeeping.

oak runs these itself. Under `git commit`, pre-commit could add other work to the commit, and post-commit
would run while oak holds index.lock, on a temporary index.
"""

import re
from contextlib import suppress
from pathlib import Path

from oakgit.git.index import Copy
from oakgit.git.repo import NO_HOOKS, GitError, Repo, commit_deadline

# `git hook run` came with git 2.36. An alias never hides a command, so only older versions use this one.
_HOOK_RUN_ALIAS = """alias.hook=!run() {
    hook=$(git rev-parse --path-format=absolute --git-path hooks)/$3
    shift 4
    test ! -x "$hook" || exec "$hook" "$@" >&2
}; run"""
_RUN = ("-c", _HOOK_RUN_ALIAS, "hook", "run", "--ignore-missing")
# Without this, a process that a hook leaves in the background would hold our pipes, and we would wait.
_WITHOUT_OUTPUT = ("-c", "alias.oak-without-output=!exec >/dev/null 2>&1 git", "oak-without-output")
_GC_SECONDS = 600
"""`git gc --auto` goes into the background at once, except on Windows or with `gc.autoDetach` off."""


def wanted(repo: Repo) -> bool:
    return repo.switched_on("oak.runHooks")


def before_commit(repo: Repo, staged: Copy, message: str, seconds: float) -> str:
    """Let the hooks refuse what is `staged`, or change its files. Returns the message as they leave it."""
    name, email, date = re.split(" <|> ", repo.git("var", "GIT_AUTHOR_IDENT"))
    env = {
        "GIT_AUTHOR_NAME": name,
        "GIT_AUTHOR_EMAIL": email,
        "GIT_AUTHOR_DATE": f"@{date}",
        "GIT_EDITOR": ":",
    }

    def run(hook: str, *arguments: str) -> None:
        try:
            staged.git(*_RUN, hook, "--", *arguments, seconds=seconds, env=env, hook=True)
        except GitError as error:
            raise GitError(f"the {hook} hook failed: {' '.join(str(error).split())[-400:]}") from None

    run("pre-commit")
    file = Path(repo.git_dir, "COMMIT_EDITMSG")  # where some hooks look, whatever they are told
    file.write_text(message, "utf-8")
    run("prepare-commit-msg", str(file), "message")
    run("commit-msg", str(file))
    return repo.git("stripspace", input=file.read_text("utf-8", "replace")) + "\n"


def after_commit(repo: Repo) -> None:
    """Call this with no lock held, so that a hook may run git and oak. No failure here undoes the commit."""
    hooks = wanted(repo)
    with suppress(GitError):
        if repo.switched_on("maintenance.auto", default=True):
            repo.git(*(() if hooks else NO_HOOKS), "gc", "--auto", "--quiet", seconds=_GC_SECONDS)
    with suppress(GitError):
        if hooks:
            repo.git(*_WITHOUT_OUTPUT, *_RUN, "post-commit", "--", seconds=commit_deadline(), hook=True)
