"""The user's git state is theirs, whatever state it is in, and no write is ever lost."""

import shutil
import subprocess

import pytest
from conftest import Project

from oakgit.git import history

TOPICS = ["Billing rounds half up", "Avatars live in S3", "Cron runs in UTC"]


def committed(project):
    return project.git("show", "--format=", "--name-only").split()


def clean(project):
    return project.git("status", "--porcelain") == ""


def test_staged_and_unstaged_work_is_untouched(project):
    project.write("README.md", "staged")
    project.write("new.py", "staged too")
    project.git("add", ".")
    project.write("README.md", "and then edited")
    before = project.git("diff", "--cached"), project.git("diff")
    saved = project.oak.remember(TOPICS[0])
    project.oak.resolve(saved.id)
    assert committed(project) == [saved.path]
    assert (project.git("diff", "--cached"), project.git("diff")) == before


@pytest.mark.parametrize("options", [[], ["--object-format=sha256"]])
def test_an_unborn_branch_in_either_hash(tmp_path, options):
    project = Project.create(tmp_path.resolve() / "new", *options)
    project.write("mine.txt", "staged")
    project.git("add", ".")
    saved = project.oak.remember(TOPICS[0])
    assert committed(project) == [saved.path]
    assert project.oak.resolve(saved.id).commit
    assert project.json("search", "billing", "--include-resolved")["results"]
    assert len(project.oak.log(saved.id).results) == 2
    assert project.git("status", "--porcelain") == "A  mine.txt"
    if options:
        assert "SHA-256" in project.run("memories", "--at", "HEAD", code=1).err
        assert "SHA-256" in project.run("review", "HEAD~...HEAD~", code=1).err
        assert project.json("review", "HEAD~")["changed"]


def test_a_subdirectory_a_worktree_and_a_submodule(project):
    project.write("src/deep/a.py", "")
    assert Project(project.root / "src/deep").json("remember", TOPICS[0])["path"] in committed(project)
    project.git("worktree", "add", "--quiet", "-b", "side", project.root.parent / "side")
    side = Project(project.root.parent / "side")
    assert side.oak.remember(TOPICS[1]).branch == "side"
    assert (side.oak.memories().total, project.oak.memories().total) == (2, 1)
    project.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", project.clone("lib").root, "lib"
    )
    inner = Project(project.root / "lib")
    assert inner.oak.remember(TOPICS[2]).path in committed(inner)
    assert project.oak.memories().total == 1


@pytest.mark.parametrize("options", [["--depth=1"], ["--sparse"], ["--config", "core.autocrlf=true"]])
def test_shallow_sparse_and_crlf_clones(project, options):
    old = project.oak.remember(TOPICS[0])
    clone = project.clone("clone", *options)
    saved = clone.oak.remember(TOPICS[1])
    assert committed(clone) == [saved.path]
    target = saved if options == ["--sparse"] else old
    assert clone.oak.resolve(target.id).commit
    assert clone.git("show", "--format=", "--numstat").split()[1] == "1"
    assert len({line.endswith("\r") for line in clone.read(target.path).split("\n")[:-1]}) == 1
    assert clean(clone) and not clone.oak.status().lost


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_commits_are_signed_where_the_user_signs(project, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    for key, value in {
        "commit.gpgsign": "true",
        "gpg.format": "ssh",
        "user.signingkey": tmp_path / "key",
    }.items():
        project.git("config", key, value)
    project.oak.remember(TOPICS[0])
    assert "SSH SIGNATURE" in project.git("cat-file", "commit", "HEAD")


@pytest.mark.parametrize("trouble", ["no identity", "signer fails", "signer hangs", "index locked"])
def test_when_git_refuses_the_write_waits_unstaged(project, trouble, tmp_path, monkeypatch):
    config = project.read(".git/config")
    if trouble == "no identity":
        project.git("config", "user.name", "")
    elif trouble == "index locked":
        project.write(".git/index.lock", "")
        monkeypatch.setattr("oakgit.git.commits._BUSY_SECONDS", 0.2)
    else:
        signer = project.write(
            tmp_path / "signer", f"#!/bin/sh\n{'sleep 60' if 'hangs' in trouble else 'exit 1'}\n"
        )
        signer.chmod(0o755)
        project.write(".git/config", f"{config}[commit]\ngpgsign = true\n[gpg]\nprogram = {signer}\n")
        monkeypatch.setenv("OAK_GIT_TIMEOUT", "2")
    ran = project.run("remember", TOPICS[0], "--session", "s-1", "--json")
    assert ran.json["commit"] is None and "git refused" in ran.err
    assert project.git("status", "--porcelain") == "?? oak/"
    assert (project.root / ".git/index.lock").exists() == (trouble == "index locked")
    monkeypatch.delenv("OAK_GIT_TIMEOUT", raising=False)
    project.write(".git/config", config)
    (project.root / ".git/index.lock").unlink(missing_ok=True)
    assert [write["id"] for write in project.json("status")["waiting"]] == [ran.json["id"]]
    project.run("commit")
    assert "Oak-Session: s-1" in project.git("log", "-1") and clean(project)


def test_hooks_run_only_when_asked_and_a_write_inside_one_waits(project):
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    assert "oak.runHooks" in project.run("init").out
    assert project.oak.remember(TOPICS[0]).commit
    project.git("config", "oak.runHooks", "true")
    assert project.oak.remember(TOPICS[1]).commit is None
    project.git("config", "--unset", "oak.runHooks")
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\noak remember '{TOPICS[2]}'\n")
    project.write("README.md", "Changed")
    project.git("commit", "-am", "Mine")
    assert committed(project) == ["README.md"]
    assert len(project.oak.commit().commits) == 2


def test_the_teams_rules_for_commits(project):
    project.commit("Rules", {".oak/config.yaml": "commit:\n  prefix: 'docs(memory):'\n  signoff: yes\n"})
    project.oak.remember(TOPICS[0])
    assert project.git("log", "-1", "--format=%s") == f'docs(memory): remember "{TOPICS[0]}"'
    assert "Signed-off-by: Ada Example" in project.git("log", "-1", "--format=%(trailers)")
    project.commit("Manual", {".oak/config.yaml": "commit: manual\n"})
    saved = project.oak.remember(TOPICS[1], session="s-1")
    assert saved.commit is None and project.oak.resolve(saved.id, session="s-2").commit is None
    project.oak.commit()
    assert {"Oak-Session: s-1", "Oak-Session: s-2"} <= set(
        project.git("log", "-1", "--format=%(trailers)").splitlines()
    )
    project.oak.remember(TOPICS[2])
    project.commit("Inside my own commit")
    assert (project.oak.status().waiting, project.oak.status().lost, project.oak.commit().commits) == (
        (),
        (),
        (),
    )


def test_propose_is_mentioned_once_on_the_default_branch(project):
    clone = project.clone("clone")
    assert ["oak propose" in clone.run("remember", text).err for text in TOPICS[:2]] == [True, False]
    assert len(clone.oak.status().unpushed) == 2


def test_hand_edits_are_not_swept_into_a_commit(project):
    saved = project.oak.remember(TOPICS[0])
    project.write(saved.path, project.read(saved.path) + "\nHalf a thought\n")
    assert "hand edits" in project.oak.resolve(saved.id).waiting
    assert project.oak.show(saved.id).status == "resolved"
    assert committed(project) != [project.oak.remember(TOPICS[1]).path] == committed(project)
    assert project.git("status", "--porcelain") == f" M {saved.path}"
    project.oak.commit()
    assert clean(project) and "Half a thought" in project.git("show")


def test_a_waiting_write_moves_with_its_repository(project):
    project.git("switch", "--quiet", "--detach")
    saved = project.oak.remember(TOPICS[0])
    moved = Project(project.root.rename(project.root.with_name("moved")))
    moved.git("switch", "--quiet", "main")
    assert [write.id for write in moved.oak.status().waiting] == [saved.id]
    assert moved.oak.commit().commit and committed(moved) == [saved.path]


def test_a_detached_head_waits_for_a_branch(project):
    project.git("checkout", "--quiet", "--detach")
    assert "detached" in project.oak.remember(TOPICS[0]).waiting
    assert project.run("commit", code=1).out.startswith("Still waiting")
    project.git("switch", "--quiet", "main")
    project.oak.remember(TOPICS[1])
    assert clean(project) and project.git("rev-list", "--count", "HEAD") == "3"


OPERATIONS = {
    "merge": ("merge other", "merge --abort", "commit --no-edit"),
    "squash": ("merge --squash other", "reset --merge", "commit --no-edit"),
    "cherry-pick": ("cherry-pick other", "cherry-pick --abort", "cherry-pick --continue"),
    "revert": ("revert HEAD~2", "revert --abort", "revert --continue"),
    "rebase": ("rebase other", "rebase --abort", "rebase --continue"),
    "bisect": ("bisect start HEAD HEAD~3", "bisect reset", None),
}


@pytest.mark.parametrize(
    ("operation", "aborted"),
    [(name, aborted) for name in OPERATIONS for aborted in (True, False) if aborted or name != "bisect"],
)
def test_writes_in_the_middle_of_an_operation_wait_and_survive(project, operation, aborted, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "true")
    start, abort, go_on = OPERATIONS[operation]
    old = project.oak.remember(TOPICS[0])
    project.git("switch", "--quiet", "-c", "other")
    project.commit("Theirs", {"README.md": "theirs"})
    project.git("switch", "--quiet", "main")
    for number in range(3):
        project.commit("Ours", {"README.md": f"ours {number}"})
    project.git(*start.split(), check=False)
    head = project.git("rev-parse", "HEAD")

    new = project.oak.remember(TOPICS[1], session="s-1")
    resolved = project.oak.resolve(old.id, session="s-2")
    assert (new.commit, resolved.commit, project.git("rev-parse", "HEAD")) == (None, None, head)
    assert resolved.queued == (operation in ("rebase", "bisect"))
    assert not project.oak.resolve(old.id).results[0].changed
    assert "oak/" not in project.git("diff", "--cached", "--name-only")
    assert len(project.oak.status().waiting) == 2

    if not aborted:
        project.write("README.md", "ours 0" if operation == "rebase" else "settled")
        project.git("add", "README.md")
    project.git(*(abort if aborted else go_on).split())
    assert len(project.oak.commit().commits) == 2
    assert clean(project) and not project.oak.status().lost
    assert project.oak.show(old.id).resolved.session == "s-2"
    assert [line for line in project.git("log", "-2").split() if line.startswith("s-")] == ["s-2", "s-1"]


def test_a_cherry_pick_that_is_only_staged_keeps_its_message(project):
    project.git("switch", "--quiet", "-c", "other")
    project.commit("Their reasons", {"README.md": "theirs"})
    project.git("switch", "--quiet", "main")
    project.git("cherry-pick", "--no-commit", "other")
    assert project.oak.remember(TOPICS[0]).commit is None
    project.git("commit", "--no-edit")
    assert project.git("log", "-1", "--format=%s") == "Their reasons"
    assert project.oak.commit().commit and clean(project)


def test_a_reftable_repository_waits_during_a_revert(project):
    project.git("refs", "migrate", "--ref-format=reftable", check=False)
    if not (project.root / ".git" / "reftable").exists():
        pytest.skip("needs git 2.48 or newer")
    old = project.oak.remember(TOPICS[0])
    project.commit("Ours", {"README.md": "ours"})
    project.git("revert", "--no-commit", "HEAD")
    assert project.oak.remember(TOPICS[1]).commit is None
    project.git("revert", "--abort")
    assert project.oak.commit().commit and clean(project)
    assert [record.id for record in project.oak.memories(at=old.commit).results] == [old.id]


def test_a_record_that_a_merge_staged_does_not_block_its_abort(project):
    saved = project.oak.remember(TOPICS[0])
    project.git("switch", "--quiet", "-c", "other")
    project.oak.tag(saved.id, add="theirs")
    project.git("switch", "--quiet", "main")
    project.git("merge", "--no-ff", "--no-commit", "other")
    assert project.oak.resolve(saved.id).queued
    project.git("merge", "--abort")
    project.oak.commit()
    assert (project.oak.show(saved.id).status, project.oak.show(saved.id).tags) == ("resolved", ())


@pytest.mark.parametrize(
    "accident", ["reset", "drop the branch", "clean", "remove the worktree", "reset and prune"]
)
def test_lost_writes_are_listed_and_restored(project, accident):
    kept = project.oak.remember(TOPICS[0])
    assert not project.oak.status().lost
    place = project
    if accident == "remove the worktree":
        project.git("worktree", "add", "--quiet", "--detach", project.root.parent / "side")
        place = Project(project.root.parent / "side")
    elif accident in ("drop the branch", "clean"):
        project.git("switch", "--quiet", *(["--detach"] if accident == "clean" else ["-c", "try"]))
    saved = place.oak.remember(TOPICS[1], session="s-1")
    place.oak.resolve(kept.id, session="s-2")
    assert not project.oak.status().lost
    for command in {
        "reset": ["reset --hard HEAD~2"],
        "drop the branch": ["switch main", "branch -D try"],
        "clean": ["clean -fdx", "checkout -f main"],
        "remove the worktree": ["worktree remove --force ../side"],
        "reset and prune": ["reset --hard HEAD~2", "reflog expire --expire=now --all", "gc --prune=now"],
    }[accident]:
        project.git(*command.split())
    assert [write.id for write in project.oak.status().lost] == [saved.id, kept.id]
    project.oak.tag(kept.id, add="meanwhile")
    project.run("restore")
    assert (project.oak.show(kept.id).resolved.session, project.oak.show(kept.id).tags) == (
        "s-2",
        ("meanwhile",),
    )
    assert project.oak.show(saved.id).session == "s-1"
    assert "Oak-Session: s-2" in project.git("log", "-1")
    assert clean(project) and not project.oak.status().lost


def test_a_dismissed_write_stays_dismissed(project):
    first, second = (project.oak.remember(text) for text in TOPICS[:2])
    project.git("reset", "--hard", "HEAD~2")
    project.run("restore", first.id, "--dismiss")
    assert [write.id for write in project.oak.status().lost] == [second.id]


@pytest.mark.parametrize("way", ["rebase", "squash", "amend", "oak delete", "git rm", "squash and git rm"])
def test_what_was_moved_or_deleted_on_purpose_is_not_lost(project, way):
    project.git("switch", "--quiet", "-c", "work")
    saved = project.oak.remember(TOPICS[0])
    project.oak.tag(saved.id, add="x")
    project.oak.resolve(saved.id)
    assert not project.oak.status().lost
    if way == "oak delete":
        project.oak.delete(saved.id)
    squash = ["switch main", "merge --squash work", "commit --allow-empty -m Squashed", "branch -D work"]
    remove = [f"rm {saved.path}", "commit -m Remove"]
    for command in {
        "rebase": ["switch main", "commit --allow-empty -m Other", "rebase main work"],
        "amend": ["commit --amend -m Reworded"],
        "git rm": remove,
        "squash and git rm": squash + remove,
    }.get(way, squash):
        project.git(*command.split())
    assert project.oak.status().lost == project.oak.status().lost == ()


@pytest.mark.parametrize("bystander", [False, True])
def test_a_large_write_is_one_commit_of_its_own_files(project, bystander):
    from oakgit.writes.writing import writing

    old = project.oak.remember(TOPICS[0])
    if bystander:
        project.write(old.path, project.read(old.path) + "\nHalf a thought\n")
    with writing(project.store) as writer:
        for number in range(250):
            writer.put(f"oak/memories/bulk/{number}.md", f"# Note {number}\n")
        assert writer.commit("add", subject="add notes").commit
    assert len(committed(project)) == 250
    assert project.git("status", "--porcelain") == (f" M {old.path}" if bystander else "")


def queue(project, change):
    project.git("bisect", "start")
    assert change().queued
    project.git("bisect", "reset")


@pytest.mark.parametrize("damage", ["symbolic link", "broken YAML"])
def test_a_queued_write_to_a_damaged_file_says_so_and_holds_up_no_other(project, damage):
    saved = project.oak.remember(TOPICS[0])
    queue(project, lambda: project.oak.resolve(saved.id))
    file = project.write(saved.path, project.read(saved.path).replace("status:", "x: [\nstatus:"))
    if damage == "symbolic link":
        file.unlink()
        file.symlink_to(project.root / "README.md")
    assert project.oak.remember(TOPICS[1]).commit
    assert damage in project.oak.commit().waiting[0].reason
    project.git("checkout", saved.path)
    assert project.oak.commit().commit and project.oak.show(saved.id).status == "resolved"


def test_editing_a_whole_file_keeps_what_is_queued_for_it(project):
    saved = project.oak.remember(TOPICS[0])
    queue(project, lambda: project.oak.tag(saved.id, add="money"))
    file = project.oak.file(saved.id)
    edited = project.oak.rewrite(saved.id, file.text.replace("up", "down"), version=file.version)
    assert edited.commit and not edited.queued
    record = project.oak.show(saved.id)
    assert (record.title, record.tags) == ("Billing rounds half down", ("money",))


def test_a_confirmation_says_why_it_waits(project):
    saved = project.oak.remember(TOPICS[0])
    project.git("switch", "--quiet", "--detach")
    assert project.json("confirm", saved.id)["waiting"] == "HEAD is detached"


def test_blobs_that_are_asked_for_one_by_one_are_read_together(project, monkeypatch):
    for number in range(5):
        project.write(f"{number}.txt", str(number))
    project.git("add", ".")
    project.git("commit", "-m", "Add five files")
    names = [f"HEAD:{number}.txt" for number in range(6)]
    calls, read = [], history.blobs
    monkeypatch.setattr(history, "blobs", lambda *given, **how: calls.append(given) or read(*given, **how))
    contents = history.Blobs(project.oak.store.repo, names)
    assert [contents.get(name) for name in reversed(names)] == [None, b"4", b"3", b"2", b"1", b"0"]
    assert len(calls) == 1
    names = ["HEAD:0.txt", "HEAD:../outside.txt", "HEAD:1.txt"]  # git stops at the second
    contents = history.Blobs(project.oak.store.repo, names, fetch=False)
    assert list(map(contents.get, names)) == [b"0", None, b"1"]
