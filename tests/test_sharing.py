"""Knowledge travels: by a pull, another branch or another repository."""

import shutil

import pytest


@pytest.fixture
def clone(project):
    """A clone of `project`, which plays the host."""
    return project.clone("clone")


def titles(found):
    return {
        (hit["title"], hit["branch"], hit["repo"]) for hit in found["results"] if hit["relevance"] != "low"
    }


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
    assert titles(project.json("search", "uploads stall")) == {(saved.title, "uploads", None)}
    search = ("search", "uploads stall", "--all-branches")
    assert titles(project.json(*search)) == {(saved.title, "uploads", None)}
    assert titles(project.clone("clone").json(*search)) == {(saved.title, "origin/uploads", None)}
    project.run(*search, "--at", "main", code=2)
    project.git("merge", "--squash", "uploads")
    project.commit("Squash")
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
    for repo in ("platform", "all"):
        assert project.json("show", theirs.id, "--repo", repo)["title"] == theirs.title
    project.run("show", ours.id, "--repo", "platform", code=1)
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


@pytest.mark.parametrize("pull", ["--rebase", "--no-rebase"])
def test_news_credits_all_who_edited_and_not_the_one_who_pulled(project, clone, pull):
    id = project.oak.remember("Queues drain nightly").id
    clone.git("pull")
    clone.git("config", "user.name", "Lin")
    for name, change in (("Ada", ("tag", id, "--add", "one")), ("Bo", ("edit", id, "--context", "At night"))):
        project.git("config", "user.name", name)
        project.run(*change)
    clone.run("edit", id, "--importance", 9)
    clone.git("pull", pull)
    (change,) = clone.json("news")["changed"]
    assert (change["by"], sorted(change["fields"])) == ("Ada and Bo", ["context", "tags"])


def test_news_calls_a_successor_superseding_whatever_the_record_says(project, clone):
    old = project.oak.remember("Queues drain nightly").id
    clone.git("pull")
    clone.oak.resolve(old)
    project.commit("New", {"oak/memories/new.md": f"---\nauthor: Bo\nsupersedes: [{old}]\n---\n# Streams\n"})
    clone.git("pull", "--no-rebase")
    assert [(each["action"], each["by"]) for each in clone.json("news")["changed"]] == [("superseded", "Bo")]
