"""Knowledge reaches a protected main branch through `oak propose`."""

import shutil
import subprocess

import pytest

from oakgit.writes.writing import writing

SECRET = "ghp_" + "Zq8Lm3Xv9Tb2Nc7Kd4Wf6Hs1Jr5Py0Ua8Ge3"
WAYS = ("merge", "squash", "rebase")
PULLS = ("--rebase", "--no-rebase")


@pytest.fixture
def clone(project):
    """A clone of `project`, which plays the host."""
    return project.clone("clone")


def accept(host, branch, way="squash"):
    """As each of a code host's three buttons does."""
    if way == "rebase":
        host.git("-c", "user.name=Host", "cherry-pick", f"main..{branch}")
    else:
        host.git("merge", "--squash" if way == "squash" else "--no-ff", branch)
    if way == "squash":
        host.git("commit", "--no-edit")


def as_reviewer(host, branch, change):
    host.git("switch", branch)
    change()
    host.git("switch", "main")


@pytest.mark.parametrize("pull", PULLS)
@pytest.mark.parametrize("way", WAYS)
def test_a_pull_after_a_proposal_never_conflicts(project, way, pull):
    old = project.oak.remember("Queues drain nightly")
    clone = project.clone("clone")
    new = clone.oak.remember("Uploads stall behind the proxy")
    clone.commit("My own work", {"mine.py": "x = 1\n"})
    clone.oak.edit(new.id, text="Uploads stall behind the old proxy")
    for move in (clone.oak.resolve, clone.oak.reopen, clone.oak.archive):
        move([old.id, new.id])
    project.commit("Meanwhile", {"theirs.py": "y = 2\n"})
    clone.git("fetch")
    head = clone.git("rev-parse", "HEAD")
    made = clone.json("propose", "--push")
    assert (clone.git("rev-parse", "HEAD"), clone.git("branch", "--show-current")) == (head, "main")
    assert set(project.git("diff", "--name-only", "main", made["branch"]).split()) == {old.path, new.path}
    as_reviewer(project, made["branch"], lambda: project.oak.tag([old.id, new.id], add="reviewed"))
    accept(project, made["branch"], way)
    clone.git("pull", pull)
    assert clone.git("diff", "--name-only", "origin/main") == "mine.py"
    assert clone.json("propose")["branch"] is None
    clone.oak.unarchive(old.id)
    assert clone.json("propose")["branch"] not in (None, made["branch"])


@pytest.mark.parametrize("pull", [*PULLS, "--ff-only"])
@pytest.mark.parametrize("way", WAYS)
def test_what_was_only_waiting_comes_back_with_any_pull_and_needs_no_driver(project, way, pull):
    project.commit("By hand", {".oak/config.yaml": "commit: manual\n"})
    clone = project.clone("clone")
    settings = clone.read(".git/config")
    saved = clone.oak.remember("Logos are vectors")
    branch = clone.json("propose")["branch"]
    assert clone.read(".git/config") == settings
    clone.run("propose", "--push")
    accept(project, branch, way)
    clone.git("pull", pull)
    assert clone.read(saved.path) == project.read(saved.path)


def test_commits_that_are_merged_as_they_are_come_back_as_a_fast_forward(project, clone):
    clone.oak.remember("Logos are vectors")
    assert "`oak merge --uninstall`" in clone.run("propose", "--push", "--branch", "notes").out
    accept(project, "notes", "merge")
    clone.git("pull", "--ff-only")


@pytest.mark.parametrize("pull", PULLS)
def test_a_change_that_missed_the_merge_survives_the_pull(project, clone, pull):
    saved = clone.oak.remember("Logos are vectors")
    branch = clone.json("propose", "--push")["branch"]
    clone.oak.resolve(saved.id)
    clone.run("propose")
    accept(project, branch)
    clone.git("pull", pull)
    assert clone.oak.show(saved.id).status == "resolved"


@pytest.mark.parametrize("pull", PULLS)
def test_a_reviewer_may_reword_an_edit(project, pull):
    saved = project.oak.remember("Queues drain nightly")
    clone = project.clone("clone")
    clone.oak.edit(saved.id, text="Queues drain weekly")
    branch = clone.json("propose", "--push")["branch"]
    as_reviewer(project, branch, lambda: project.oak.edit(saved.id, text="Queues drain on Sundays"))
    accept(project, branch)
    clone.git("pull", pull)
    assert clone.read(saved.path) == project.read(saved.path)


def test_a_rebase_over_a_squashed_deletion_is_for_oak_merge(project):
    saved = project.oak.remember("Queues drain nightly")
    clone = project.clone("clone")
    clone.oak.tag(saved.id, add="queues")
    clone.oak.delete(saved.id)
    accept(project, clone.json("propose", "--push")["branch"])
    clone.git("pull", "--rebase", check=False)
    assert "went on to delete it" in clone.run("merge").out
    clone.git("-c", "core.editor=true", "rebase", "--continue")
    assert clone.git("diff", "origin/main") == ""


def test_a_queued_write_is_taken_and_a_staged_one_is_copied(project):
    old = project.oak.remember("Queues drain nightly")
    project.commit("By hand", {".oak/config.yaml": "commit: manual\n"})
    clone = project.clone("clone")
    staged = clone.oak.remember("Logos are vectors")
    clone.git("add", "oak")
    with writing(clone.store, unattended=True) as writer:
        writer.edit(writer.catalog.get(old.id), tags=["queues"])
        writer.commit("tag")
    made = clone.json("propose", "--push")
    assert (set(made["paths"]), made["moved"]) == ({old.path, staged.path}, [old.path])
    assert clone.git("status", "--short") == f"A  {staged.path}"
    assert [each["id"] for each in clone.json("status")["waiting"]] == [staged.id]
    assert clone.json("propose")["paths"] == []
    accept(project, made["branch"])
    clone.git("pull", "--ff-only")
    assert (clone.oak.show(old.id).tags, clone.git("status", "--short")) == (("queues",), "")


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_a_proposal_is_signed_and_signed_off_as_commits_are(project, tmp_path):
    project.commit("Rules", {".oak/config.yaml": "commit:\n  mode: manual\n  signoff: true\n"})
    clone, key = project.clone("clone"), tmp_path / "key"
    saved = clone.oak.remember("Logos are vectors")
    for setting in {"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": "true"}.items():
        clone.git("config", *setting)
    assert "Nothing was proposed" in clone.run("propose", code=1).err
    assert (clone.root / saved.path).exists() and clone.git("branch") == "* main"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    commit = clone.git("cat-file", "commit", clone.json("propose")["commit"])
    assert "BEGIN SSH SIGNATURE" in commit and commit.endswith("Signed-off-by: Ada Example <ada@example.com>")


def test_waiting_records_move_to_the_branch_and_all_else_stays(project):
    old = project.oak.remember("Queues drain nightly")
    project.commit("By hand", {".oak/config.yaml": "commit: manual\n"})
    clone = project.clone("clone")
    new = clone.oak.remember("Logos are vectors", session="s-1")
    clone.oak.resolve(old.id)
    clone.write("README.md", "mine\n")
    clone.git("add", "README.md")
    clone.write("oak/memories/draft.md", "# A draft\n")
    assert clone.json("propose", "--dry-run")["paths"] and (clone.root / new.path).exists()
    assert "left the working tree for notes" in clone.run("propose", "--branch", "notes").out
    assert clone.git("status", "--short") == "M  README.md\n?? oak/memories/draft.md"
    assert "Oak-Session: s-1" in clone.git("log", "notes") and "notes" not in project.git("branch")
    status = clone.json("status")
    assert (status["waiting"], status["lost"]) == ([], [])
    assert clone.json("propose", "--push")["branch"] == "notes"
    accept(project, "notes")
    clone.git("pull")
    assert (clone.oak.show(old.id).status, clone.oak.show(new.id).status) == ("resolved", "active")


def test_a_later_proposal_holds_only_what_is_new_or_joins_the_open_one(project, clone):
    first = clone.oak.remember("Queues drain nightly")
    one = clone.json("propose")
    assert one["commit"] == clone.git("rev-parse", "HEAD")
    second = clone.oak.remember("Logos are vectors")
    two = clone.json("propose")
    assert two["branch"] != one["branch"] and two["paths"] == [second.path]
    clone.oak.resolve(first.id)
    assert clone.json("propose")["branch"] == one["branch"]
    assert clone.oak.at(one["branch"]).store.catalog().get(first.id).status == "resolved"


def test_a_link_to_a_record_under_review_joins_its_proposal(clone):
    first = clone.oak.remember("Queues drain nightly")
    branch = clone.json("propose")["branch"]
    clone.commit("Agree", {"oak/memories/b.md": f"---\nconfirms: [{first.id}]\n---\n# They do\n"})
    assert clone.json("propose")["branch"] == branch


def test_a_proposal_publishes_no_secret_and_no_code(project, clone):
    clone.commit("Work", {"oak/memories/a.md": f"# Deploy with {SECRET}\n", "mine.py": "x = 1\n"})
    clone.run("check", "--fix")
    branch = clone.json("propose", "--push")["branch"]
    everything = project.git("log", "--patch", f"main..{branch}")
    assert "Deploy with" in everything and SECRET not in everything and "mine.py" not in everything


def test_propose_needs_a_remote(project):
    assert "--onto" in project.run("propose", code=1).err


def test_a_clash_with_the_remote_proposes_nothing(project):
    saved = project.oak.remember("Queues drain nightly")
    clone = project.clone("clone")
    project.oak.edit(saved.id, text="Queues drain hourly")
    clone.oak.edit(saved.id, text="Queues drain weekly")
    clone.git("fetch")
    assert "Pull, and settle" in clone.run("propose", code=1).err
    assert clone.git("branch") == "* main"


def test_a_symbolic_link_is_not_proposed_as_a_file(clone):
    saved = clone.oak.remember("Uploads stall behind the proxy")
    (clone.root / "oak/memories/link.md").symlink_to("../../README.md")
    clone.git("add", "oak")
    clone.git("commit", "-m", "Add a link")

    assert clone.json("propose")["paths"] == [saved.path]
