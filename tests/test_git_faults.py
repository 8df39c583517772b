"""Through other commits, stashes, reviews and crashes, the user's work stays and oak's reports are true."""

import errno
import os
import shutil
import signal
import subprocess
import sys

import pytest
from conftest import Project
from test_agent_commits import Agent
from test_git_races import script, until, wait_for

FACTS = ["Billing rounds half up", "Avatars live in S3"]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("oakgit.git.commits._BUSY_SECONDS", 0.2)


@pytest.mark.parametrize("how", [[], ["--all"]])
def test_a_change_to_a_tracked_file_queues_while_another_commit_runs_its_hooks(project, impatient, how):
    """The hook does as pre-commit does: it sets unstaged changes aside, and fails if a file changes."""
    saved = project.oak.remember(FACTS[0])
    project.commit("More", {"staged.txt": "one\n"})
    script(
        project.root / ".git/hooks/pre-commit",
        "git diff > .git/patch && git checkout -q -- . && touch .git/running",
        until("test -e .git/go"),
        "git diff --quiet && { test ! -s .git/patch || git apply .git/patch; }",
    )
    project.write(saved.path, project.read(saved.path) + "\nHalf a thought\n")
    project.write("staged.txt", "two\n")
    project.git("add", "staged.txt")
    project.write("README.md", "Unstaged\n")
    with subprocess.Popen(["git", "commit", "--quiet", "-m", "Mine", *how], cwd=project.root) as theirs:
        wait_for((project.root / ".git/running").exists)
        resolved, new = project.oak.resolve(saved.id), project.oak.remember(FACTS[1])
        project.write(".git/go", "")
    assert theirs.returncode == 0 and project.read("README.md") == "Unstaged\n"
    assert (resolved.queued, resolved.waiting, new.commit) == (True, "another commit is under way", None)
    project.run("commit")
    record = project.oak.show(saved.id)
    assert record.status == "resolved" and "Half a thought" in record.body


def test_a_memory_that_supersedes_one_with_a_queued_change_has_its_own_subject(project):
    old = project.oak.remember(FACTS[0])
    project.git("bisect", "start")
    project.oak.edit(old.id, importance=9)
    new = project.oak.remember("Billing rounds half even", supersedes=[old.id])
    last = project.oak.status().waiting[-1]
    assert (last.id, last.subject) == (new.id, 'remember "Billing rounds half even"')


def test_a_commit_whose_editor_is_open_succeeds(project, impatient, tmp_path):
    editor = script(tmp_path / "editor", "touch .git/running", until("test -e .git/go"), 'echo Mine > "$1"')
    command = ["git", "-c", f"core.editor={editor}", "commit", "--quiet", "--allow-empty"]
    with subprocess.Popen(command, cwd=project.root) as theirs:
        wait_for((project.root / ".git/running").exists)
        saved = project.oak.remember(FACTS[0])
        project.write(".git/go", "")
    assert theirs.returncode == 0 and saved.commit is None and project.oak.commit().commit


@pytest.mark.parametrize(
    "text",
    [
        "[skip ci]",
        "[CI SKIP]",
        "[no ci]",
        "***NO_CI***",
        "skip-checks: true",
        "only partly fixes #412",
        "closes acme/shop#7",
        "resolves GH-12",
        "fixes https://github.com/acme/shop/issues/412",
        "Closes SHOP-12",
        "@octocat",
    ],
)
def test_no_title_or_reason_acts_on_a_code_host(project, text):
    saved = project.oak.remember(f"Deploys {text} wait")
    project.oak.edit(saved.id, importance=9, reason=f"See {text}")
    assert text.lower() not in project.git("log", "--format=%B").lower()
    assert text in project.oak.show(saved.id).title
    assert project.oak.log(saved.id).results[0].reason == f"See {text}"


def test_terminal_escapes_reach_no_commit_or_export(project):
    record = "---\nid: m-loud\n---\n# Red \x1b[31malert\x9b0m\n\nRing \x07 \x1b]0;title\x07 twice\n"
    project.commit(
        "By hand", {"oak/memories/loud.md": record, ".oak/config.yaml": 'commit: {prefix: "\\e[2Joak:"}'}
    )
    project.oak.tag("m-loud", add="noise")
    outputs = [project.oak.export(format=name).text for name in ("csv", "digest")]
    for output in (project.git("log", "-1", "--format=%B"), *outputs):
        assert "alert" in output and not set(output) & set("\x1b\x9b\x07")


@pytest.mark.parametrize("write", ["a new memory", "a correction"])
def test_a_stashed_write_is_not_lost(project, write):
    old, agent = project.oak.remember(FACTS[1]), Agent(project)
    saved = agent.remember() if "new" in write else agent.call("oak_update_memory", id=old.id, importance=9)
    project.git("stash", "--include-untracked")
    status = project.oak.status()
    assert ([each.id for each in status.stashed], status.lost, status.waiting) == ([saved["id"]], (), ())
    assert project.oak.restore().results == ()
    project.git("stash", "pop")
    assert [each.id for each in project.oak.status().waiting] == [saved["id"]]
    project.git("stash", "--include-untracked")
    project.git("stash", "drop")
    assert [each.id for each in project.oak.status().lost] == [saved["id"]]


def test_a_commit_under_a_stash_is_still_lost(project):
    saved = project.oak.remember(FACTS[0])
    project.write("README.md", "Mine")
    project.git("stash")
    project.git("reset", "--hard", "HEAD~")
    assert [each.id for each in project.oak.status().lost] == [saved.id]


@pytest.mark.parametrize("how", ["--mixed", "--soft"])
def test_a_write_whose_commit_was_undone_waits_again(project, how):
    saved = project.oak.remember(FACTS[0], session="s-1")
    project.git("reset", how, "HEAD~")
    status = project.oak.status()
    assert ([each.id for each in status.waiting], status.lost) == ([saved.id], ())
    project.run("commit")
    assert "Oak-Session: s-1" in project.git("log", "-1") and project.git("status", "--porcelain") == ""
    assert project.oak.status().waiting == ()


@pytest.mark.parametrize(
    "trace", ["the code came back", "the removal was pulled", "the message came back", None]
)
def test_a_record_that_a_reviewer_removed_before_a_squash_is_not_lost(project, trace):
    ada = project.clone("ada")
    ada.git("switch", "--quiet", "-c", "work")
    ada.commit("First", {"first.py": "a = 1\n"})
    if trace is None:  # it was written after the branch was pushed, so nobody saw it
        ada.git("push", "--quiet", "origin", "work")
    saved = ada.oak.remember(FACTS[0])
    if trace == "the code came back":
        ada.commit("Second", {"second.py": "b = 2\n"})
    if trace:
        ada.git("push", "--quiet", "origin", "work")
        project.git("switch", "--quiet", "work")
        project.git("rm", "--quiet", saved.path)
        project.commit("Drop that note")
        project.git("switch", "--quiet", "main")
    if trace == "the removal was pulled":
        ada.git("pull", "--quiet", "origin", "work")
    project.git("merge", "--squash", "work")
    project.git("commit", *(["--no-edit"] if trace == "the message came back" else ["-m", "Squashed"]))
    project.git("branch", "-D", "work")
    for command in ("switch main", "pull --prune", "branch -D work"):
        ada.git(*command.split())
    assert [each.id for each in ada.oak.status().lost] == ([] if trace else [saved.id])


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("moment", ["signing", "moving the branch"])
def test_the_next_run_clears_the_locks_of_an_oak_that_was_killed_with_its_children(project, tmp_path, moment):
    import psutil

    stall = ["touch .git/running", "sleep 60"]
    config = project.read(".git/config")
    if moment == "signing":
        project.git("config", "commit.gpgSign", "true")
        project.git("config", "gpg.program", script(tmp_path / "signer", *stall))
    else:
        project.git("config", "oak.runHooks", "true")
        script(project.root / ".git/hooks/reference-transaction", *stall)
    with subprocess.Popen([sys.executable, "-m", "oakgit", "remember", FACTS[0]], cwd=project.root) as oak:
        wait_for((project.root / ".git/running").exists)
        tree = [psutil.Process(oak.pid), *psutil.Process(oak.pid).children(recursive=True)]
        for stop in (signal.SIGSTOP, signal.SIGKILL):
            for process in tree:
                process.send_signal(stop)
    project.write(".git/config", config)
    shutil.rmtree(project.root / ".git/hooks", ignore_errors=True)
    assert (project.root / ".git/index.lock").exists()
    project.run("memories")
    assert not list(project.root.glob(".git/*.lock")) + list(project.root.glob(".git/refs/**/*.lock"))
    assert project.oak.commit().commit and project.git("status", "--porcelain") == ""


def test_a_disk_that_fills_after_the_commit_does_not_hide_the_id(project, monkeypatch):
    project.oak.remember(FACTS[1])
    before, real = project.git("rev-parse", "HEAD"), os.fsync

    def fsync(file):
        if project.git("rev-parse", "HEAD") != before:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(file)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        saved = project.json("remember", FACTS[0])
    assert saved["commit"] == project.git("rev-parse", "HEAD") != before
    assert project.oak.status().waiting == project.oak.status().lost == ()


def test_a_squash_that_was_given_up_holds_up_no_commit(project):
    project.git("switch", "--quiet", "-c", "work")
    project.commit("Work", {"README.md": "Changed"})
    project.git("switch", "--quiet", "main")
    project.git("merge", "--squash", "work")
    project.git("restore", "--staged", "--worktree", ".")
    assert (project.root / ".git/SQUASH_MSG").exists() and project.oak.remember(FACTS[0]).commit


@pytest.mark.parametrize(
    "files",
    [
        {".oak/config.yaml": 'sources: ["a\\0b/**"]\nexclude: ["a\\0b"]\n'},
        {".oak/config.yaml": "format: 1\n", ".oak/index/settings.json": "[" * 100_000},
        {"oak/memories/odd.md": '---\nfiles: ["a\\0b.py#c"]\n---\n# Billing is odd\n'},
    ],
)
def test_no_tracked_file_crashes_a_command(project, files):
    project.commit("Odd", files)
    for command in ("status", "search billing", "search billing -t code", "stale"):
        project.run(*command.split())
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("where", ["here", "in a clone"])
def test_a_tracked_index_is_left_alone(project, where):
    project.oak.remember(FACTS[0])
    project.run("search", "billing")
    project.git("add", "--force", ".oak/index")
    project.git("commit", "-m", "Everything")
    place = Project(project.root) if where == "here" else project.clone("clone")
    place.run("remember", FACTS[1])
    assert place.json("search", "avatars")["results"] and place.git("status", "--porcelain") == ""


def test_an_old_revision_is_read_through_lfs(project, tmp_path):
    """These filters do as those of Git LFS."""
    pointer = "version https://git-lfs.github.com/spec/v1"
    project.git("config", "filter.lfs.clean", f"cat > {tmp_path}/stored; echo {pointer}")
    project.git("config", "filter.lfs.smudge", f"cat {tmp_path}/stored")
    project.commit("LFS", {".gitattributes": "oak/**/*.md filter=lfs\n"})
    saved = project.oak.remember(FACTS[0])
    assert [hit.id for hit in project.oak.search("billing", at="HEAD").results] == [saved.id]
    ran = project.clone("without").run("search", "git-lfs", "--at", "HEAD", "--json")
    assert ran.json["results"] == [] and "git lfs pull" in ran.err


def test_an_old_revision_is_read_through_a_filter_that_commits_text(project):
    project.git("config", "filter.crypt.clean", "base64")
    project.git("config", "filter.crypt.smudge", "base64 --decode")
    project.commit("Encode", {".gitattributes": "oak/**/*.md filter=crypt\n"})
    saved = project.oak.remember(FACTS[0])
    assert [hit.id for hit in project.oak.search("billing", at="HEAD").results] == [saved.id]
    assert [each["id"] for each in project.json("review", "HEAD~")["added"]] == [saved.id]


@pytest.mark.parametrize("rule", ["oak/", "/oak/**", "oak\n.oak"])
def test_with_oak_ignored_every_write_works_and_nothing_waits(project, rule):
    project.commit("Share nothing", {".gitignore": rule + "\n"})
    head, agent = project.git("rev-parse", "HEAD"), Agent(project)
    said = [project.run("init")]
    first, second = project.json("remember", FACTS[0])["id"], agent.remember(FACTS[1])
    for command in (f"tag {first} --add x", f"resolve {first}", "report knowledge-health", f"delete {first}"):
        said.append(project.run(*command.split()))
    said += [project.run(command) for command in ("status", "doctor")]
    texts = [second["text"], agent.hear(*agent.payloads.start()), *(ran.out + ran.err for ran in said)]
    assert not [
        text for text in texts for word in ("oak commit", "aiting", "ncommitted", "Lost") if word in text
    ]
    assert project.git("rev-parse", "HEAD") == head and project.git("status", "--porcelain", ":!.oak") == ""
    project.git("clean", "-fdx")
    assert [each.id for each in project.oak.restore().results] == [second["id"]]
    assert project.oak.show(second["id"]).title == FACTS[1]


def test_a_write_that_oak_0_1_left_queued_for_a_person_still_is(project):
    project.oak.run_report("knowledge-health", unattended=True)
    (file,) = project.root.glob(".git/oak/waiting/*.json")
    old_flags = '"hand_edited": false, "unattended": true'
    file.write_text(file.read_text().replace('"waits_for": "person"', old_flags))
    assert old_flags in file.read_text()
    project.oak.remember(FACTS[0])
    assert [each.reason for each in project.oak.status().waiting] == ["it is queued for a person"]
    assert project.oak.commit().commit
