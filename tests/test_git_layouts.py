"""However a repository is set up, oak's commit is the one that git itself would have made."""

import pytest
from conftest import Project

from oakgit.records.read import LFS_POINTER
from oakgit.writes.writing import writing

TOPICS = ["Billing rounds half up", "Avatars live in S3"]


def put(project, texts):
    with writing(project.store) as writer:
        for path, text in texts.items():
            writer.put(path, text)
        return writer.commit("edit")


def assert_as_git_would_have_it(project):
    assert project.git("status", "--porcelain") == ""
    assert project.git("write-tree") == project.git("rev-parse", "HEAD^{tree}")
    project.git("fsck", "--strict")


@pytest.mark.parametrize(
    "setup",
    [
        "config core.splitIndex true",
        "config feature.manyFiles true",
        "config oak.runHooks true",
        "sparse-checkout set src",
        "sparse-checkout init --cone --sparse-index",
    ],
)
def test_records_come_and_go_with_any_kind_of_index(project, setup):
    project.commit("Code", {"src/a.py": "", "docs/a.md": "", "oak/README.md": "Ours"})
    project.git(*setup.split())
    before = project.git("rev-parse", "HEAD^{tree}")
    saved = project.oak.remember(TOPICS[0])
    assert saved.commit and project.oak.resolve(saved.id).commit
    assert_as_git_would_have_it(project)
    assert project.oak.delete(saved.id).commit
    assert project.git("rev-parse", "HEAD^{tree}") == before
    assert_as_git_would_have_it(project)


def test_a_partial_clone_commits_beside_files_that_it_lacks_while_offline(project):
    project.oak.remember(TOPICS[0])
    project.git("config", "uploadpack.allowFilter", "true")
    clone = project.clone("clone", "--filter=blob:none", "--sparse")
    project.root.rename(project.root.with_name("unreachable"))
    assert put(clone, {"oak/new.md": "New"}).commit
    assert len(clone.git("ls-tree", "-r", "HEAD", "oak").splitlines()) == 2


def test_neighbours_keep_their_modes_and_names(project):
    project.write("oak/run.sh", "").chmod(0o755)
    (project.root / "oak/link").symlink_to("run.sh")
    Project.create(project.root / "oak/module").commit()
    project.commit("Odd", dict.fromkeys(["oak.txt", "oak-x/a", "oak/é \t\n*", "oak/[a]/b"], "odd"))
    assert put(project, {"oak/run.sh": "exit", "oak/[a]/c": "new", "-top": "new", ".oak/x": "new"}).commit
    assert_as_git_would_have_it(project)


def test_a_write_to_hundreds_of_folders(project):
    assert put(project, {f"oak/{number}/a.txt": "" for number in range(210)}).commit
    assert_as_git_would_have_it(project)


def test_a_clean_filter_applies(project):
    project.git("config", "filter.shout.clean", "tr a-z A-Z")
    project.commit("Filter", {".gitattributes": "oak/** filter=shout\n"})
    saved = project.oak.remember(TOPICS[0])
    assert TOPICS[0].upper() in project.git("show", f"HEAD:{saved.path}")
    assert_as_git_would_have_it(project)


@pytest.mark.parametrize("hooks", ["false", "true"])
def test_a_change_of_line_ends_alone_makes_no_commit_and_does_not_wait(project, hooks):
    clone = project.clone("clone", "--config", "core.autocrlf=true", "--config", f"oak.runHooks={hooks}")
    assert put(clone, {"README.md": "# Shop\n"}).waiting is None
    assert clone.git("log", "--format=%s") == "Start" and not clone.oak.status().waiting
    assert_as_git_would_have_it(clone)


def test_a_refused_commit_leaves_the_version_that_a_person_staged(project):
    saved = project.oak.remember(TOPICS[0])
    project.write(saved.path, project.read(saved.path) + "\nHalf a thought\n")
    project.git("add", saved.path)
    staged = project.git("diff", "--cached")
    project.oak.resolve(saved.id)
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    project.git("config", "oak.runHooks", "true")
    assert project.oak.commit().waiting and project.git("diff", "--cached") == staged


def test_a_failed_commit_leaves_a_split_index_readable(project):
    for key, value in {"core.splitIndex": "true", "splitIndex.maxPercentChange": 0}.items():
        project.git("config", key, value)
    project.git("config", "splitIndex.sharedIndexExpire", "now")
    project.commit("Split", {"a.txt": ""})
    project.git("config", "user.name", "")
    assert project.oak.remember(TOPICS[0]).waiting
    assert project.git("status", "--porcelain") == "?? oak/"


def test_a_message_keeps_its_letters_whatever_encoding_the_users_have(project):
    project.git("config", "i18n.commitEncoding", "ISO-8859-1")
    project.git("remote", "add", "origin", project.root)
    project.oak.remember("Café in 日本")
    assert project.git("log", "-1", "--encoding=UTF-8", "--format=%s") == 'oak: remember "Café in 日本"'
    assert project.oak.status().unpushed[0].subject == 'oak: remember "Café in 日本"'


@pytest.mark.parametrize("flag", ["assume-unchanged", "skip-worktree"])
def test_a_change_that_git_is_told_to_overlook_waits(project, flag):
    saved = project.oak.remember(TOPICS[0])
    project.git("update-index", f"--{flag}", saved.path)
    assert flag in project.oak.resolve(saved.id).waiting
    assert [write.id for write in project.oak.status().waiting] == [saved.id]
    project.git("update-index", f"--no-{flag}", saved.path)
    assert project.oak.commit().commit and "status: resolved" in project.git("show", f"HEAD:{saved.path}")


def test_a_write_into_a_submodule_says_that_it_is_not_committed(project):
    Project.create(project.root / "oak").commit()
    project.commit("Submodule")
    assert "submodule" in project.oak.remember(TOPICS[0]).waiting


@pytest.mark.parametrize(("maintenance", "packs"), [("true", 1), ("false", 2)])
def test_git_keeps_house_after_a_commit(project, maintenance, packs):
    for name in "ab":
        project.commit(name, {name: name})
        project.git("repack", "-d")
    settings = {"gc.auto": 6700, "gc.autoPackLimit": 1, "gc.autoDetach": "false", "gc.cruftPacks": "false"}
    for key, value in (settings | {"maintenance.auto": maintenance}).items():
        project.git("config", key, value)
    project.oak.remember(TOPICS[0])
    assert len(list(project.root.glob(".git/objects/pack/*.pack"))) == packs


def test_a_write_waits_when_the_index_cannot_be_copied(project):
    project.write(".git/oak-index-copies", "")
    assert project.oak.remember(TOPICS[0]).waiting.startswith("git refused")
    assert project.git("status", "--porcelain") == "?? oak/"


@pytest.mark.parametrize("index", ["--no-sparse-index", "--sparse-index"])
def test_a_sparse_clone_obeys_and_never_replaces_what_it_leaves_out(project, index):
    project.run("init")
    project.commit("Notes", {"notes.jsonl": '{"title": "Queues drain nightly"}'})
    project.run("import", "notes.jsonl")
    project.commit("Rules", {".oak/config.yaml": "commit: manual\ncapture: false\n"})
    clone = project.clone("clone", "--sparse")
    clone.git("sparse-checkout", "init", "--cone", index)
    assert clone.json("init")["created"] == []
    assert "leaves out 1 record" in clone.run("status").out
    for change in (("exclude", "--add", "gen"), ("import", "notes.jsonl"), ("deinit",)):
        assert "git sparse-checkout add" in clone.run(*change, code=1).err
    assert clone.git("status", "--porcelain") == ""
    prompt = '{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Private"}'
    clone.spawn("hook", "claude-code", stdin=prompt, env={"OAK_ROOT": str(clone.root)})
    assert clone.json("sessions")["results"] == []
    assert clone.oak.remember(TOPICS[0]).commit is None
    project.commit("Other rules", {".oak/config.yaml": "commit: auto\n"})
    clone.git("pull", "--ff-only")
    assert clone.json("remember", TOPICS[1])["commit"]


def test_settings_that_a_partial_clone_cannot_fetch_are_taken_as_strict(project):
    project.run("init")
    project.git("config", "uploadpack.allowFilter", "true")
    clone = project.clone("clone", "--filter=blob:none", "--sparse")
    project.root.rename(project.root.with_name("unreachable"))
    assert not clone.store.settings.capture
    assert "git sparse-checkout add .oak" in clone.run("remember", TOPICS[0]).err


def test_records_behind_a_filter_are_reviewed_checked_and_merged_as_their_text(project, tmp_path):
    # As Git LFS does, this commits a pointer and keeps the text elsewhere.
    store = f"h=$(tee {tmp_path}/new | git hash-object --stdin); mv {tmp_path}/new {tmp_path}/$h"
    project.git("config", "filter.far.clean", f"{store}; echo '{LFS_POINTER.decode()}v1'; echo $h")
    project.git(
        "config", "filter.far.smudge", f'p=$(cat); cat "{tmp_path}/$(echo "$p" | tail -1)" || echo "$p"'
    )
    project.commit("Filter", {".gitattributes": "oak/**/*.md filter=far\n"})
    saved = project.oak.remember(TOPICS[0])
    assert project.json("review", "HEAD~1")["warnings"] == []

    project.git("switch", "--create", "other")
    project.oak.tag(saved.id, add="theirs")
    project.git("switch", "main")
    project.oak.tag(saved.id, add="ours")
    project.git("merge", "other", check=False)
    project.run("merge")
    project.git("commit", "--no-edit")
    assert set(project.oak.show(saved.id).tags) == {"ours", "theirs"}

    project.write(saved.path, project.read(saved.path) + "\nUnstaged.\n")
    project.run("check", "--staged")
