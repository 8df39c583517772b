"""Knowledge travels: by a proposal, a pull, another branch or another repository."""

import shutil

import pytest

SECRET = "ghp_" + "Zq8Lm3Xv9Tb2Nc7Kd4Wf6Hs1Jr5Py0Ua8Ge3"


@pytest.fixture
def clone(project):
    """A clone of `project`, which plays the host."""
    return project.clone("clone")


def accept(host, branch, squash):
    host.git("merge", "--squash" if squash else "--no-ff", branch)
    if squash:
        host.git("commit", "--no-edit")


def titles(found):
    return {
        (hit["title"], hit["branch"], hit["repo"]) for hit in found["results"] if hit["relevance"] != "low"
    }


@pytest.mark.parametrize("pull", ["--rebase", "--no-rebase"])
@pytest.mark.parametrize("squash", [True, False])
def test_a_pull_after_a_proposal_never_conflicts(project, clone, squash, pull):
    saved = clone.oak.remember("Uploads stall behind the proxy")
    clone.commit("My own work", {"mine.py": "x = 1\n"})
    clone.oak.edit(saved.id, text="Uploads stall behind the old proxy")
    clone.oak.resolve(saved.id)
    project.commit("Meanwhile", {"theirs.py": "y = 2\n"})
    clone.git("fetch")
    head = clone.git("rev-parse", "HEAD")
    made = clone.json("propose", "--push")
    assert (clone.git("rev-parse", "HEAD"), clone.git("branch", "--show-current")) == (head, "main")
    assert project.git("diff", "--name-only", "main", made["branch"]) == saved.path
    project.git("switch", made["branch"])
    project.oak.tag(saved.id, add="reviewed")
    project.git("switch", "main")
    accept(project, made["branch"], squash)
    clone.git("pull", pull)
    assert clone.read(saved.path) == project.read(saved.path)
    assert clone.json("propose")["branch"] is None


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
    accept(project, "notes", squash=True)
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
    assert clone.oak.at(one["branch"]).catalog().get(first.id).status == "resolved"


def test_a_proposal_publishes_no_secret_and_no_code(project, clone):
    clone.commit("Work", {"oak/memories/a.md": f"# Deploy with {SECRET}\n", "mine.py": "x = 1\n"})
    clone.run("check", "--fix")
    branch = clone.json("propose", "--push")["branch"]
    everything = project.git("log", "--patch", f"main..{branch}")
    assert "Deploy with" in everything and SECRET not in everything and "mine.py" not in everything


def test_propose_needs_a_remote(project):
    assert "--onto" in project.run("propose", code=1).err


@pytest.mark.parametrize("pull", ["--rebase", "--no-rebase"])
def test_news_is_what_the_last_pull_brought(project, clone, pull):
    assert "no pull yet" in clone.run("news").out
    old = project.oak.remember("Queues drain nightly").id
    clone.git("pull")
    new = project.oak.remember("Logos are vectors").id
    project.commit(f"Stream the queues\n\nOak-Resolves: {old}")
    clone.oak.remember("Carts expire weekly")
    clone.git("pull", pull)
    clone.oak.remember("Maps load late")
    found = clone.json("news")
    assert [(each["id"], each["action"]) for each in found["added"] + found["changed"]] == [
        (new, "added"),
        (old, "resolved"),
    ]


def test_search_names_the_unmerged_branch_and_revives_nothing(project):
    project.git("switch", "-c", "uploads")
    saved = project.oak.remember("Uploads stall behind the proxy")
    project.git("switch", "main")
    assert project.json("search", "uploads stall")["results"] == []
    search = ("search", "uploads stall", "--all-branches")
    assert titles(project.json(*search)) == {(saved.title, "uploads", None)}
    assert titles(project.clone("clone").json(*search)) == {(saved.title, "origin/uploads", None)}
    project.run(*search, "--at", "main", code=2)
    accept(project, "uploads", squash=True)
    assert titles(project.json(*search)) == {(saved.title, None, None)}
    project.oak.delete(saved.id)
    assert project.json(*search)["results"] == []


def test_a_followed_repository_is_searched_without_fetching_its_code(project):
    other = project.clone("platform")
    other.git("config", "uploadpack.allowFilter", "true")
    other.commit(
        "Code", {"big.py": "x = 1\n", ".oak/config.yaml": "sources: [adr]\n", "adr/1.md": "# Use Kafka\n"}
    )
    theirs = other.oak.remember("Uploads stall behind the proxy")
    ours = project.oak.remember("Uploads stall on Safari")
    assert project.json("remote", "add", "platform", other.root.as_uri())["records"] == 2
    held = project.git("-C", ".git/oak/remotes/platform", "cat-file", "--batch-all-objects", "--batch-check")
    assert other.git("rev-parse", "HEAD:big.py") not in held and project.git("status", "--short") == ""
    other.oak.resolve(theirs.id)
    away = shutil.move(other.root, other.root.with_name("away"))
    assert "Can't fetch platform" in project.run("remote", "sync", code=1).err
    assert titles(project.json("search", "uploads stall", "--repo", "all")) == {
        (ours.title, None, None),
        (theirs.title, None, "platform"),
    }
    context = project.json("context", "uploads stall", "--repo", "platform")
    assert [(each["id"], each["repo"]) for each in context["memories"]] == [(theirs.id, "platform")]
    shutil.move(away, other.root)
    project.run("remote", "sync")
    assert titles(project.json("search", "uploads stall", "--repo", "platform")) == set()
    project.run("remote", "remove", "platform")
    assert "no remote called" in project.run("search", "uploads", "--repo", "platform", code=1).err


def test_a_remote_that_cannot_be_used_is_not_added(project):
    project.run("remote", "add", "../up", project.root, code=2)
    project.run("remote", "add", "gone", project.root / "nowhere", code=1)
    assert project.json("remote", "list")["results"] == []


def test_a_clash_with_the_remote_proposes_nothing(project):
    saved = project.oak.remember("Queues drain nightly")
    clone = project.clone("clone")
    project.oak.edit(saved.id, text="Queues drain hourly")
    clone.oak.edit(saved.id, text="Queues drain weekly")
    clone.git("fetch")
    assert "Pull, and settle" in clone.run("propose", code=1).err
    assert clone.git("branch") == "* main"
