"""A person's own commit resolves a memory with an `Oak-Resolves` trailer."""

import re

import pytest


@pytest.fixture
def saved(project):
    saved = project.oak.remember("Uploads stall behind the proxy", type="gotcha")
    project.git("switch", "-c", "fix")
    project.commit(f"Stream uploads\n\nOak-Resolves: {saved.id}", {"upload.py": "stream = True\n"})
    return saved


def status(project, saved):
    return project.json("show", saved.id)["status"]


def test_reads_show_it_at_once_and_the_next_write_records_it(project, saved):
    resolved = project.json("show", saved.id)["resolved"]
    assert (resolved["commit"], resolved["reason"]) == (project.git("rev-parse", "HEAD"), "Stream uploads")
    assert "status: active" in project.read(saved.path) and project.json("memories")["results"] == []
    project.git("switch", "main")
    assert status(project, saved) == "active"
    project.git("merge", "fix")
    project.oak.remember("Logos are vectors")
    assert "status: resolved" in project.git("show", f"HEAD:{saved.path}")


@pytest.mark.parametrize("recorded", [False, True])
def test_a_revert_undoes_it_and_reverting_that_redoes_it(project, saved, recorded):
    commit = project.git("rev-parse", "HEAD")
    for expected in ("active", "resolved", "active"):
        if recorded:
            project.run("commit")
        project.git("revert", "--no-edit", commit)
        commit = project.git("rev-parse", "HEAD")
        assert status(project, saved) == expected


def integrate(project, how):
    project.git("switch", "main")
    project.commit("Meanwhile", {"other.py": "x = 1\n"})
    if how == "rebase":
        project.git("rebase", "main", "fix")
    else:
        project.git("merge", "--squash", "fix")
        project.git("commit", "--no-edit")


@pytest.mark.parametrize("how", ["rebase", "squash"])
def test_it_survives(project, saved, how):
    integrate(project, how)
    assert status(project, saved) == "resolved"


@pytest.mark.parametrize("how", ["rebase", "squash"])
def test_reopening_outlasts(project, saved, how, monkeypatch):
    project.run("reopen", saved.id)
    assert status(project, saved) == "active"
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2090-01-01T00:00:00Z")
    integrate(project, how)
    assert status(project, saved) == "active"
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2091-01-01T00:00:00Z")
    project.commit(f"Stream for real\n\nOak-Resolves: {saved.id}")
    assert status(project, saved) == "resolved"


@pytest.mark.parametrize("how", ["rebase", "squash"])
def test_reverting_the_copy_of_a_recorded_fix_undoes_it(project, saved, how):
    project.run("commit")
    integrate(project, how)
    project.git("revert", "--no-edit", project.git("rev-list", "-1", "HEAD", "--", "upload.py"))
    assert status(project, saved) == "active"


@pytest.mark.parametrize("how", ["rebase", "squash"])
def test_a_fix_that_its_own_branch_reverted_resolves_nothing(project, saved, how):
    project.commit("Other work", {"kept.py": "x = 1\n"})
    project.git("revert", "--no-edit", "HEAD^")
    integrate(project, how)
    assert status(project, saved) == "active"


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("abbreviated", [False, True])
def test_reverting_its_merge_or_by_a_short_id_undoes_it_too(project, saved, recorded, merged, abbreviated):
    project.git("switch", "main")
    project.git("merge", "--no-ff" if merged else "--ff", "--no-edit", "fix")
    commit = project.git("rev-parse", "HEAD")
    if recorded:
        project.run("commit")
    project.git("revert", "--no-edit", *["--mainline=1"] * merged, commit)
    if abbreviated:  # as `revert --reference` words it, which git 2.34 lacks
        message = re.sub(r"(\w{8})\w{32}", r"\1 (Work, 2027-01-02)", project.git("log", "-1", "--format=%B"))
        project.git("commit", "--amend", "--message", message)
    assert status(project, saved) == "active"
    project.git("revert", "--no-edit", "HEAD")
    assert status(project, saved) == "resolved"


def test_its_resolution_is_not_restored_once_the_fix_is_thrown_away(project, saved):
    project.run("commit")
    project.git("reset", "--hard", "HEAD~2")
    assert project.json("status")["lost"] == project.json("restore")["results"] == []
    assert status(project, saved) == "active"
