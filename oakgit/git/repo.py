"""A git checkout, and how oak runs git in it.

Hooks import this module, so `subprocess` is imported only when git is run.
"""

from __future__ import annotations

import os
import sys

from oakgit import files
from oakgit.errors import OakError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

if sys.platform == "win32":  # or a git.exe in a cloned repository would be found before the real one
    os.environ["NoDefaultCurrentDirectoryInExePath"] = "1"  # noqa: SIM112

DEADLINE_SECONDS = 60.0
_COMMIT_SECONDS = 20
_STOP_SECONDS = 10
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
NO_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
"""Keeps a partial clone from fetching. Git before 2.39.4 knows only the second variable."""
_PLAIN_OUTPUT = ("-c", "core.quotePath=false", "-c", "i18n.logOutputEncoding=UTF-8")

# Git sets these for its hooks. Inherited, they would point our git at the hook's temporary index.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# Magit sets the first of these for all that it starts. They would change what our pathspecs mean.
_PATHSPEC_VARIABLES = tuple(f"GIT_{mode}_PATHSPECS" for mode in ("LITERAL", "GLOB", "NOGLOB", "ICASE"))


class GitError(OakError):
    """Git refused, or didn't answer in time."""


class Repo:
    """One checkout of a repository."""

    def __init__(self, root: str, git_dir: str, common_dir: str) -> None:
        self.root = root
        """The top of the working tree."""
        self.git_dir = git_dir
        """This checkout's HEAD and index are here."""
        self.common_dir = common_dir
        """What all worktrees share."""
        self.private = os.path.join(common_dir, "oak")
        """The journal's folder, which `git clean` and removing a worktree don't reach."""

    @classmethod
    def find(cls, start: str | os.PathLike[str] | None = None) -> Repo:
        """The checkout that holds `start`: by default `OAK_ROOT`, else the current folder.

        This reads gitrepository-layout(5) itself, because asking git would double a hook's time.
        """
        folder = first = os.path.realpath(start or os.environ.get("OAK_ROOT") or ".")
        if not os.path.isdir(folder):
            raise OakError(f"{folder} is not a folder.")
        while True:
            git_dir = files.git_folder(folder)
            if os.path.isfile(os.path.join(git_dir, "HEAD")):
                shared = os.path.join(git_dir, "commondir")
                return cls(folder, git_dir, files.named_in(shared) if os.path.isfile(shared) else git_dir)
            if folder == os.path.dirname(folder):
                raise OakError(
                    f"{first} is not in a git repository. Run `git init` there, or name one with -C DIR."
                )
            folder = os.path.dirname(folder)

    def init(self) -> None:
        """Make an empty repository here, without the user's template and its hooks."""
        self.git("init", "--quiet", "--template=")

    def git(
        self,
        *args: str,
        input: str | None = None,
        ok: tuple[int, ...] = (0,),
        seconds: float = DEADLINE_SECONDS,
        env: dict[str, str] | None = None,
        hook: bool = False,
    ) -> str:
        """Git's output, without its last newline. An exit code outside `ok` raises GitError."""
        data = None if input is None else input.encode("utf-8", "surrogateescape")
        output = self.git_bytes(*args, input=data, ok=ok, seconds=seconds, env=env, hook=hook)
        return output.decode("utf-8", "surrogateescape").removesuffix("\n")

    def git_bytes(
        self,
        *args: str,
        input: bytes | None = None,
        ok: tuple[int, ...] = (0,),
        seconds: float = DEADLINE_SECONDS,
        env: dict[str, str] | None = None,
        hook: bool = False,
    ) -> bytes:
        """Git's output as bytes. The child never inherits stdin, and is stopped after `seconds`."""
        from subprocess import TimeoutExpired

        # A new session keeps a signer from prompting when nobody is there, and lets us stop all of a hook.
        own_session = hook or not os.isatty(0)
        with self.start(*args, has_input=input is not None, own_session=own_session, env=env) as child:
            try:
                output, errors = child.communicate(input, timeout=seconds)
            except TimeoutExpired:
                _stop(child, own_session, hook)
                raise GitError(f"git didn't finish in {seconds:.0f} seconds") from None
            except KeyboardInterrupt:
                _stop(child, own_session, hook)
                raise
        if child.returncode not in ok:
            message = (errors or output).decode("utf-8", "replace").strip()
            raise GitError(message or f"git exited with {child.returncode}")
        return output

    def start(
        self, *args: str, has_input: bool, own_session: bool, env: dict[str, str] | None = None
    ) -> Popen[bytes]:
        """Start git. With `own_session`, it has no terminal and outlives oak's process group."""
        from subprocess import DEVNULL, PIPE, Popen

        dropped = (*_HOOK_VARIABLES, *_PATHSPEC_VARIABLES)
        environment = {key: value for key, value in os.environ.items() if key not in dropped}
        environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LANGUAGE": "en"} | (env or {})
        try:
            return Popen(
                ["git", "-C", self.root, *_PLAIN_OUTPUT, *args],
                stdin=PIPE if has_input else DEVNULL,
                stdout=PIPE,
                stderr=PIPE,
                env=environment,
                start_new_session=own_session,
            )
        except FileNotFoundError:
            raise GitError("oak needs git, which is not on PATH. Install git 2.34 or newer.") from None

    def resolve(self, revision: str) -> str:
        """The commit that a branch, tag or any other revision names."""
        commit = self.lookup(f"{revision}^{{commit}}")
        if commit is None:
            raise OakError(f"{revision!r} names no commit here. Check the spelling, or fetch it first.")
        return commit

    def head(self) -> str | None:
        """The current commit, or None on an unborn branch."""
        return self.lookup("HEAD^{commit}")

    def lookup(self, name: str) -> str | None:
        """The object that a ref or `COMMIT:PATH` names, if there is one."""
        return self.git("rev-parse", "--quiet", "--verify", "--end-of-options", name, ok=(0, 1)) or None

    def set_ref(self, name: str, commit: str) -> None:
        self.git("update-ref", name, commit)

    def branch(self) -> str | None:
        """The current branch's short name, or None on a detached HEAD."""
        return self.git("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).removeprefix("refs/heads/") or None

    def default_branch(self) -> str | None:
        """The remote's default branch, such as `origin/main`, as far as this clone knows it."""
        heads = self.git("for-each-ref", "--format=%(symref:lstrip=2)", "refs/remotes/*/HEAD").split()
        return min(heads, key=lambda name: not name.startswith("origin/"), default=None)

    def tracked(self, *paths: str) -> list[str]:
        """The files in git's index that are, or are under, any of these paths."""
        listed = self.git("--literal-pathspecs", "ls-files", "-z", "--", *paths) if paths else ""
        return listed.split("\0")[:-1]

    def may_be_sparse(self) -> bool:
        """A quick check that doesn't run git. It stays true after `git sparse-checkout disable`."""
        return os.path.exists(os.path.join(self.git_dir, "info", "sparse-checkout"))

    def left_out(self, *paths: str) -> list[str]:
        """Those of the `tracked` files that a sparse checkout keeps off the disk."""
        if not (paths and self.may_be_sparse()):
            return []
        listed = self.git("--literal-pathspecs", "ls-files", "-t", "-z", "--", *paths).split("\0")
        skipped = (line[2:] for line in listed if line.startswith("S "))
        return [path for path in skipped if not os.path.lexists(os.path.join(self.root, path))]

    def personal(self, key: str) -> str | None:
        """A personal setting, such as `oak.model`, from git's own configuration."""
        return self.git("config", "--get", key, ok=(0, 1)) or None

    def switched_on(self, key: str, *, default: bool = False) -> bool:
        """A personal yes-or-no setting, in any spelling that git accepts."""
        return self.git("config", "--type=bool", f"--default={default}", "--get", key) == "true"

    def author(self) -> str | None:
        """The name that git would put on a commit, if it has one."""
        return self.git("var", "GIT_AUTHOR_IDENT", ok=(0, 128)).partition(" <")[0] or None

    def editor(self) -> str:
        """The shell command that git would edit a message with."""
        return self.git("var", "GIT_EDITOR")

    def worktrees(self) -> dict[str, str | None]:
        """The folder of each checkout of this repository, with its current commit."""
        found: dict[str, str | None] = {}
        for block in self.git("worktree", "list", "--porcelain").split("\n\n"):
            facts = dict(line.partition(" ")[::2] for line in block.splitlines())
            commit = facts.get("HEAD", "")
            found[os.path.realpath(facts["worktree"])] = commit if commit.strip("0") else None
        return found


def commit_deadline(files: int = 1) -> float:
    """The seconds that a filter, a hook or a signer may take."""
    try:
        return float(os.environ.get("OAK_GIT_TIMEOUT") or _COMMIT_SECONDS + files / 50)
    except ValueError:
        raise GitError("OAK_GIT_TIMEOUT is not a number of seconds") from None


def _stop(child: Popen[bytes], own_session: bool, hook: bool) -> None:
    """Stop git, with SIGINT first: pre-commit restores what it stashed only on that signal."""
    import signal
    from contextlib import suppress
    from subprocess import TimeoutExpired

    if hook:  # this git holds no lock, and would repeat the interrupt while the hook tidies up
        child.kill()
    if own_session and sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError, TimeoutExpired):
            os.killpg(child.pid, signal.SIGINT)
            child.communicate(timeout=_STOP_SECONDS)
    child.terminate()  # unlike SIGKILL, this lets git remove its lock files


def index_in_hook() -> dict[str, str]:
    """The environment that selects the temporary index which `commit -a` and `commit PATH` give a hook."""
    return {name: value for name, value in os.environ.items() if name == "GIT_INDEX_FILE"}
