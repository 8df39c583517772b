"""A person uses git at the worst moment of one of oak's writes, or oak dies then. Each race is forced."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import time

import pytest

from oakgit.git import commits

GIT = shutil.which("git")
AS_A_PERSON = "unset GIT_INDEX_FILE GIT_PREFIX GIT_DIR GIT_CONFIG_PARAMETERS"
TOPICS = ["Billing rounds half up", "Avatars live in S3"]


def script(path, *lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["#!/bin/sh", *lines, ""]))
    path.chmod(0o755)
    return path


def until(condition):
    """A line of shell that waits, but not for ever."""
    return f"for _ in $(seq 1200); do {condition} && break; sleep 0.05; done"


def wait_for(condition):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)


@pytest.fixture
def interrupt(tmp_path, monkeypatch):
    """Run some shell, once, just before oak first runs a git command with that word in it."""

    def arrange(word, *lines):
        first = f'case " $* " in *" {word} "*) mkdir {tmp_path}/done 2>/dev/null;; *) false;; esac'
        meanwhile = script(tmp_path / "meanwhile", AS_A_PERSON, f"cd {tmp_path}/project", *lines)
        script(
            tmp_path / "bin/git",
            f'if {first}; then OAK=$PPID {meanwhile} "$@" >&2 </dev/null || exit; fi',
            f'exec {GIT} "$@"',
        )
        monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")

    return arrange


@pytest.mark.parametrize("hooks", ["false", "true"])
def test_every_git_add_that_succeeds_stays_staged(project, tmp_path, hooks):
    """Git runs its file monitor just after it has read the index, which is when a `git add` gets lost."""
    old = project.oak.remember(TOPICS[0])
    monitor = script(
        tmp_path / "monitor",
        AS_A_PERSON,
        "echo mine > mine-$$.txt",
        f"git -c core.fsmonitor= add mine-$$.txt 2>/dev/null && echo mine-$$.txt >> {tmp_path}/added",
        "exit 1",
    )
    project.git("config", "oak.runHooks", hooks)
    project.git("config", "core.fsmonitor", monitor)
    project.git("config", "core.fsmonitorHookVersion", "2")
    project.git("update-index", "--fsmonitor")
    project.git("status")
    assert project.oak.remember(TOPICS[1]).commit and project.oak.resolve(old.id).commit
    project.git("config", "--unset", "core.fsmonitor")
    staged = project.git("diff", "--cached", "--name-only").split()
    assert staged == sorted((tmp_path / "added").read_text().split()) != []
    assert "mine" not in project.git("ls-tree", "HEAD")


@pytest.mark.parametrize("how", [[], ["--all"], ["--only", "README.md"]])
def test_a_commit_that_read_the_index_before_oak_wrote_does_not_revert_it(project, tmp_path, how):
    old = project.oak.remember(TOPICS[0])
    project.write("README.md", "Mine")
    project.git("add", "README.md")
    once = f"mkdir {tmp_path}/done && oak resolve {old.id} >&2"
    monitor = script(tmp_path / "monitor", AS_A_PERSON, once, "exit 1")
    # Under another name oak can't see this git, as if it ran in another container.
    unseen = ["unseen", "-c", f"core.fsmonitor={monitor}", "commit", "-m", "Mine", *how]
    subprocess.run(unseen, executable=GIT, cwd=project.root, check=False)
    assert project.git("log", "-1", "--format=%s").startswith("oak: resolve")  # git refused the person's
    # Only a plain commit keeps the index that it wrote, and oak's next write mends that.
    assert (old.path in project.git("diff", "--cached", "--name-only")) == (how == [])
    project.oak.remember(TOPICS[1])
    assert project.git("status", "--porcelain") == "M  README.md"


def test_a_record_that_was_unstaged_on_purpose_stays_so(project):
    saved = project.oak.remember(TOPICS[0])
    project.git("rm", "--cached", saved.path)
    project.oak.remember(TOPICS[1])
    assert project.git("diff", "--cached", "--name-status") == f"D\t{saved.path}"


def test_a_record_that_was_removed_for_a_commit_which_failed_stays_so(project):
    saved = project.oak.remember(TOPICS[0])
    project.git("rm", saved.path)
    project.git("commit", "--message", "", check=False)
    project.oak.remember(TOPICS[1])
    assert project.git("status", "--porcelain") == f"D  {saved.path}"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_of_the_program_does_not_keep_the_index_locked(project):
    with commits.exclusive(project.store.repo):
        child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[60])
        child.start()
    assert child.is_alive() and not (project.root / ".git/index.lock").exists()
    child.kill()


@pytest.mark.parametrize("moment", ["update-index", "commit-tree", "update-ref"])
def test_ctrl_c_leaves_the_write_waiting_and_unstaged(project, interrupt, moment):
    old = project.oak.remember(TOPICS[0])
    interrupt(moment, "kill -INT $OAK", "sleep 10", "exit 1")
    heed = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's would be ignored
    project.spawn("resolve", old.id, code=130)
    signal.signal(signal.SIGINT, heed)
    assert project.git("status", "--porcelain") == f" M {old.path}"
    assert not list(project.root.glob(".git/*index?*"))
    assert project.oak.commit().commit


def test_a_commit_that_moves_the_branch_first_is_built_on(project, interrupt):
    interrupt("update-ref", "git update-ref HEAD $(git commit-tree -p HEAD -m Mine HEAD^{tree})")
    assert project.oak.remember(TOPICS[0]).commit
    assert project.git("log", "--format=%s", "HEAD~").split() == ["Mine", "Start"]
    assert project.git("status", "--porcelain") == ""


def test_the_message_that_a_person_is_editing_is_left_alone(project):
    project.write(".git/COMMIT_EDITMSG", "Half a message")
    assert project.oak.remember(TOPICS[0]).commit
    assert project.read(".git/COMMIT_EDITMSG") == "Half a message"


@pytest.mark.parametrize("moment", ["update-index", "commit-tree", "update-ref", "after update-ref"])
def test_a_killed_oak_leaves_no_lock_and_nothing_to_revert(project, interrupt, moment):
    old = project.oak.remember(TOPICS[0])
    project.write("mine.txt", "staged")
    project.git("add", "mine.txt")
    interrupt(moment.split()[-1], 'git "$@"' if "after" in moment else "", "kill -KILL $OAK", "exit 1")
    project.spawn("resolve", old.id, code=-9)
    wait_for(lambda: not (project.root / ".git/index.lock").exists())
    project.git("commit", "-m", "Mine")
    changes = project.git("show", "--format=")
    assert "+staged" in changes and "-status: resolved" not in changes
    project.oak.commit()
    assert "status: resolved" in project.git("show", f"HEAD:{old.path}")
    assert project.git("status", "--porcelain") == ""
    assert not list(project.root.glob(".git/oak-index*"))


@pytest.fixture
def behind(project):
    """A record on `main`, which has yet to be rebased on `other`."""
    project.git("switch", "--quiet", "-c", "other")
    project.commit("Theirs", {"theirs.txt": "theirs"})
    project.git("switch", "--quiet", "main")
    return project.oak.remember(TOPICS[0])


@pytest.mark.parametrize("command", ["rebase other", "rebase --autostash other", "switch other"])
@pytest.mark.parametrize("moment", ["status", "update-index", "update-ref"])
def test_git_refuses_cleanly_to_start_in_the_middle_of_a_write(project, behind, interrupt, command, moment):
    interrupt(moment, f"! git {command}")
    assert project.oak.resolve(behind.id).commit
    assert project.git("status", "--porcelain", "--branch") == "## main"
    project.git(*command.split())
    project.git("fsck", "--strict")


@pytest.mark.parametrize("hooks", ["false", "true"])
def test_a_write_gives_way_to_a_rebase_that_found_the_files_clean(
    project, behind, interrupt, tmp_path, hooks
):
    project.git("config", "oak.runHooks", hooks)
    script(project.root / ".git/hooks/pre-rebase", f"touch {tmp_path}/clean", until(f"test -e {tmp_path}/go"))
    editor = script(tmp_path / "editor", until(f"test -e {tmp_path}/written"))
    unseen = ["unseen", "-c", f"sequence.editor={editor}", "rebase", "--interactive", "other"]
    rebase = subprocess.Popen(unseen, executable=GIT, cwd=project.root)
    wait_for((tmp_path / "clean").exists)
    interrupt("update-index", f"touch {tmp_path}/go", until("test -e .git/rebase-merge"))
    resolved = project.oak.resolve(behind.id)
    (tmp_path / "written").touch()
    assert rebase.wait() == 0
    assert (resolved.queued, resolved.waiting) == (True, "a rebase is in progress")
    assert project.oak.commit().commit and project.oak.show(behind.id).status == "resolved"
    assert project.git("status", "--porcelain") == "" and project.read("theirs.txt")
    project.git("fsck", "--strict")


def test_a_write_stays_with_its_branch_when_a_switch_comes_first(project, behind, interrupt):
    interrupt("oak-lock", "git switch --quiet other")
    assert project.oak.resolve(behind.id).waiting == "it is queued for the branch main"
    assert project.git("status", "--porcelain") == "" and not (project.root / behind.path).exists()
    project.git("switch", "--quiet", "main")
    assert project.oak.commit().commit and project.oak.show(behind.id).status == "resolved"


def test_a_hand_edit_saved_in_the_middle_of_a_write_is_kept(project, behind, interrupt):
    interrupt("oak-lock", f"printf '\\nHalf a thought\\n' >> {behind.path}")
    resolved = project.oak.resolve(behind.id)
    assert (resolved.queued, resolved.waiting) == (False, "the record has uncommitted hand edits")
    record = project.oak.show(behind.id)
    assert record.status == "resolved" and "Half a thought" in record.body


COMMANDS = ["commit -m Mine", "reset", "stash", "merge --no-edit other", "rebase --autostash other"]


def is_resolved_and_committed(project, record):
    project.git("fsck", "--strict")
    committed = project.git("show", f"HEAD:{record.path}")
    return "status: resolved" in committed and project.git("status", "--porcelain", "oak") == ""


@pytest.mark.parametrize("command", COMMANDS)
def test_a_write_waits_for_a_command_that_has_read_the_index(project, behind, tmp_path, command):
    project.write("README.md", "Mine")
    project.git("add", "README.md") if "commit" in command else None
    once = f"mkdir {tmp_path}/done && oak resolve {behind.id} >&2"
    monitor = script(tmp_path / "monitor", AS_A_PERSON, once, "exit 1")
    project.git("-c", f"core.fsmonitor={monitor}", *command.split())
    assert project.oak.commit().commit and is_resolved_and_committed(project, behind)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_that_reads_the_index_during_a_write_can_be_run_again(
    project, behind, interrupt, tmp_path, command
):
    project.write("README.md", "Mine")
    project.git("add", "README.md") if "commit" in command else None
    moved = f"test $({GIT} rev-parse HEAD) != {behind.commit}"
    pause = f"mkdir {tmp_path}/read 2>/dev/null && {until(moved)} && sleep 1"
    monitor = script(tmp_path / "monitor", pause, "exit 1")
    late = f"({GIT} -c core.fsmonitor={monitor} {command}; touch {tmp_path}/ended) >/dev/null 2>&1 &"
    interrupt("commit-tree", late, until(f"test -e {tmp_path}/read"))
    project.oak.resolve(behind.id)
    wait_for((tmp_path / "ended").exists)
    if (project.root / ".git/MERGE_HEAD").exists():  # git can take any program's lock for a conflict
        project.git("merge", "--abort")
    project.git(*command.split())
    project.oak.commit() if "rebase" in command else None
    assert is_resolved_and_committed(project, behind)


def test_a_whole_write_before_an_unseen_rebase_shows_itself_can_be_restored(project, behind):
    script(project.root / ".git/hooks/pre-rebase", AS_A_PERSON, f"oak resolve {behind.id}")
    subprocess.run(["unseen", "rebase", "other"], executable=GIT, cwd=project.root, check=False)
    project.git("rebase", "--abort")
    assert project.oak.restore().commit and project.oak.show(behind.id).status == "resolved"
    assert project.git("status", "--porcelain") == ""
    project.git("fsck", "--strict")
