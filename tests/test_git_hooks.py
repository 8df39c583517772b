"""With `oak.runHooks`, the user's hooks work on oak's commits, and can't harm the user's work."""

import os
import signal

import pytest
from conftest import Project
from test_git_layouts import TOPICS, assert_as_git_would_have_it


def hook(project, name, *lines):
    project.write(f".git/hooks/{name}", "\n".join(["#!/bin/sh", *lines, ""])).chmod(0o755)
    project.git("config", "oak.runHooks", "true")


def test_a_hook_that_hangs_after_the_commit_leaves_it_whole(project, monkeypatch):
    project.write(".git/hooks/post-commit", "#!/bin/sh\nexec sleep 10\n").chmod(0o755)
    project.git("config", "oak.runHooks", "true")
    monkeypatch.setenv("OAK_GIT_TIMEOUT", "2")
    saved = project.oak.remember(TOPICS[0])
    assert project.git("show", "--format=", "--name-only") == saved.path
    assert_as_git_would_have_it(project)


HOOKS = {
    "pre-commit": "for file in oak/memories/*/*; do echo Hooked >> $file; git add $file; done",
    "post-commit": "echo Hooked > version; git add version; git -c core.hooksPath=none commit -m Version",
}


@pytest.mark.parametrize("hook", HOOKS)
def test_what_a_hook_commits_is_not_left_to_be_reverted(project, hook):
    project.write(f".git/hooks/{hook}", f"#!/bin/sh\n{HOOKS[hook]}\n").chmod(0o755)
    project.git("config", "oak.runHooks", "true")
    assert project.oak.remember(TOPICS[0]).commit
    assert "+Hooked" in project.git("show")
    assert_as_git_would_have_it(project)


def test_hooks_see_only_the_record_and_may_change_the_message(tmp_path):
    project = Project.create(tmp_path / "unborn")
    project.write("mine.md", "staged")
    project.git("add", "mine.md")
    hook(project, "pre-commit", "git diff --cached --name-only -- '*.md' > .git/seen")
    hook(project, "prepare-commit-msg", 'echo "From: $2 $GIT_AUTHOR_EMAIL" >> "$1"')
    hook(project, "commit-msg", 'printf "Change-Id: 1\\n\\n\\n" >> "$1"')
    saved = project.oak.remember(TOPICS[0])
    assert project.read(".git/seen").split() == [saved.path]
    assert project.git("log", "--format=%B.").endswith("From: message ada@example.com\nChange-Id: 1\n.")
    assert project.git("status", "--porcelain") == "A  mine.md"


def test_a_hook_that_stages_everything_does_not_get_the_users_work_committed(project):
    project.write("README.md", "Half a thought")
    hook(project, "pre-commit", "git add --all")
    saved = project.oak.remember(TOPICS[0])
    assert project.git("show", "--format=", "--name-only") == saved.path
    assert project.git("status", "--porcelain") == " M README.md"


@pytest.mark.parametrize("terminal", [False, True])
def test_a_slow_hook_gets_to_put_back_what_it_stashed(project, monkeypatch, terminal):
    """The pre-commit framework does so on an interrupt, and dies at once of any other signal."""
    project.write("README.md", "Half a thought")
    tidy = "try: os.rename('README.md', '.git/aside'); time.sleep(60)"
    tidy += "\nfinally: time.sleep(0.2); os.rename('.git/aside', 'README.md')"
    heed = "import os, signal, time; signal.signal(signal.SIGINT, signal.default_int_handler)"
    hook(project, "pre-commit", f'exec python -c "{heed}\n{tidy}"')
    monkeypatch.setenv("OAK_GIT_TIMEOUT", "2")
    monkeypatch.setattr(os, "isatty", lambda _: terminal)
    assert "the pre-commit hook failed: git didn't finish" in project.oak.remember(TOPICS[0]).waiting
    assert project.read("README.md") == "Half a thought"


def test_a_hook_that_commits_in_another_repository_leaves_this_index_alone(project):
    mirror = project.clone("mirror")
    hook(project, "post-commit", "cd ../mirror && echo new > log && git add log && git commit -m Log")
    assert project.oak.remember(TOPICS[0]).commit
    assert mirror.git("show", "--format=", "--name-status") == "A\tlog"
    assert_as_git_would_have_it(project)


def test_a_hook_may_write_after_the_commit_but_not_before(project):
    hook(project, "pre-commit", "oak remember Early 2> .git/early; true")
    hook(project, "post-commit", f"oak remember '{TOPICS[1]}'")
    assert project.oak.remember(TOPICS[0]).commit
    assert "Use a post-commit hook" in project.read(".git/early")
    assert [write.subject for write in project.oak.status().waiting] == [f'remember "{TOPICS[1]}"']


def test_what_a_hook_leaves_in_the_background_is_not_waited_for(project):
    hook(project, "post-commit", "sleep 60 &", "echo $! > .git/pid")
    assert project.oak.remember(TOPICS[0]).commit
    os.kill(int(project.read(".git/pid")), signal.SIGTERM)
