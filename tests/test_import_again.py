"""Importing a second time, in this clone and in others."""

import json

import pytest

MYSQL = (
    "# 1. Use MySQL\n\nDate: 2020-01-02\nTags: db\n\n## Status\n\nAccepted\n\n## Decision\n\nOne server.\n"
)
POSTGRES = "# 2. Use Postgres\n\nDate: 2021-03-04\n\n## Status\n\nAccepted\n"
REPLACED = MYSQL.replace("Accepted", "Superseded by [2](0002-postgres.md)")


@pytest.fixture
def team(project):
    project.commit("Decide", {"adr/0001-mysql.md": MYSQL, "adr/0002-postgres.md": POSTGRES})
    return project


def ids(result, key="added"):
    return [one["id"] for one in result[key]]


def test_one_commit_and_then_nothing(team):
    before = team.git("rev-parse", "HEAD")
    assert len(team.json("import", "adr", "--dry-run")["added"]) == 2
    assert not (team.root / "oak").exists()
    first = team.json("import", "adr")
    assert team.git("rev-list", f"{before}..") == first["commit"]
    for path in ("adr", ".", "adr/0001-mysql.md"):
        assert "Nothing new" in team.run("import", path).out
    assert (team.git("rev-parse", "HEAD"), team.git("status", "--short")) == (first["commit"], "")


def test_two_clones_write_the_same_bytes(team, monkeypatch):
    other = team.clone("other")
    other.git("config", "user.name", "Lin Example")
    team.run("import", "adr")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    other.spawn("import", other.root / "adr")
    assert other.git("rev-parse", "HEAD:oak") == team.git("rev-parse", "HEAD:oak")


def test_a_shallow_clone_after_a_squash_keeps_local_transitions(team):
    start = team.git("rev-parse", "HEAD")
    mysql, _ = ids(team.json("import", "adr"))
    team.run("resolve", mysql, "--reason", "We left it")
    team.run("tag", mysql, "--add", "legacy")
    team.git("reset", "--soft", start)
    team.commit("Squashed", {"adr/0001-mysql.md": MYSQL.replace("One", "Two").replace("db", "db, sql")})
    other = team.clone("other", "--depth=1")
    assert ids(other.json("import", "adr"), "updated") == [mysql]
    record = other.json("show", mysql)
    assert (record["status"], record["resolved"]["reason"]) == ("resolved", "We left it")
    assert (record["tags"], record["author"]) == (["db", "legacy", "sql"], "Ada Example")
    assert "Two server" in record["body"]
    assert "Nothing new" in other.run("import", "adr").out


def test_the_sources_own_transitions_arrive_and_a_local_reopening_stays(team):
    mysql, postgres = ids(team.json("import", "adr"))
    team.write("adr/0001-mysql.md", REPLACED)
    team.run("import", "adr")
    assert team.json("show", mysql)["superseded_by"] == postgres
    team.write("adr/0001-mysql.md", MYSQL)
    team.run("import", "adr")
    assert team.json("show", mysql)["status"] == "active"
    team.write("adr/0001-mysql.md", REPLACED)
    team.run("import", "adr")
    team.run("reopen", mysql)
    team.write("adr/0001-mysql.md", REPLACED + "More.\n")
    team.write("adr/0002-postgres.md", POSTGRES + "\nMore.\n")
    assert len(team.json("import", "adr")["updated"]) == 2
    assert team.json("show", mysql)["status"] == "active"


def test_text_that_both_changed_stays_until_overwritten(team):
    first = team.json("import", "adr")["added"][0]
    team.commit("Edit", {first["path"]: team.read(first["path"]).replace("One", "Our")})
    assert "Nothing new" in team.run("import", "adr").out
    team.write("adr/0001-mysql.md", MYSQL.replace("One", "Their"))
    for _ in range(2):
        assert "kept the body" in team.run("import", "adr").out
    assert "Our server" in team.read(first["path"])
    team.run("import", "adr", "--overwrite")
    assert "Their server" in team.read(first["path"])


def test_a_deleted_record_stays_deleted_and_a_renamed_file_is_followed(team):
    mysql, postgres = ids(team.json("import", "adr"))
    team.run("delete", mysql)
    team.git("mv", "adr/0002-postgres.md", "adr/0002-use-postgres.md")
    result = team.json("import", "adr")
    assert (ids(result), ids(result, "updated")) == ([], [postgres])
    assert "deleted here" in result["skipped"][0]["reason"]
    assert ids(team.json("import", "adr", "--overwrite")) == [mysql]


def test_a_record_removed_with_git_stays_removed_when_its_source_is_retitled(team):
    mysql = team.json("import", "adr")["added"][0]
    team.git("rm", mysql["path"])
    team.commit("Drop it")
    assert ids(team.json("import", "adr")) == []
    team.commit("Retitle", {"adr/0001-mysql.md": MYSQL.replace("Use MySQL", "Keep orders in MySQL")})
    assert ids(team.json("import", "adr")) == []
    assert ids(team.json("import", "adr", "--overwrite")) == [mysql["id"]]


@pytest.mark.parametrize("how", ["rm", "git rm", "never committed"])
def test_a_deletion_counts_before_it_is_committed(team, how):
    if how == "never committed":
        team.commit("By hand", {".oak/config.yaml": "commit: manual\n"})
    mysql = team.json("import", "adr")["added"][0]
    if how == "rm":
        (team.root / mysql["path"]).unlink()
    elif how == "git rm":
        team.git("rm", mysql["path"])
    else:
        team.run("delete", mysql["id"])
    assert ids(team.json("import", "adr")) == []
    assert ids(team.json("import", "adr", "--overwrite")) == [mysql["id"]]


def test_a_reverted_import_can_be_made_again(team):
    first = ids(team.json("import", "adr"))
    team.git("revert", "--no-edit", "HEAD")
    assert ids(team.json("import", "adr")) == first


def test_namesakes_from_two_sources_both_stay(project, tmp_path):
    for name, text in (("a", "# Caching\n\nEntries expire hourly.\n"), ("b", "# Hiring\n\nAsk twice.\n")):
        (tmp_path / name / "notes").mkdir(parents=True)
        (tmp_path / name / "notes" / "today.md").write_text(text)
        line = {"id": "n-1", "title": text[2:8], "body": text[10:]}
        (tmp_path / name / "more.jsonl").write_text(json.dumps(line))
    found = [ids(project.json("import", tmp_path / name)) for name in "abab"]
    assert [len(some) for some in found] == [2, 2, 0, 0]
    assert found[0][0] == "n-1" and found[1][0].startswith("n-1-")
    assert len(project.json("memories")["results"]) == 4


def test_another_projects_entry_with_the_same_id_replaces_nothing(project):
    for day, name in enumerate(("shop", "blog"), 1):
        entry = {"id": "mx-1", "type": "pattern", "name": "Hot file", "description": f"Edits in the {name}"}
        line = json.dumps(entry | {"recorded_at": f"2026-01-0{day}"})
        project.write(f"{name}/.mulch/expertise/cli.jsonl", line)
        assert len(project.json("import", f"{name}/.mulch")["added"]) == 1
    assert project.json("import", "shop", "blog")["unchanged"] == 2
    bodies = {one["body"] for one in project.json("memories")["results"]}
    assert bodies == {"Edits in the shop", "Edits in the blog"}


def test_an_export_updates_a_record_that_was_once_committed_broken(project, tmp_path):
    saved = project.oak.remember("Carts expire")
    other, good = project.clone("other"), project.read(saved.path)
    project.commit("Break it", {saved.path: "---\ntags: [\n---\n"})
    project.commit("Mend it", {saved.path: good.replace("importance: 5", "importance: 3")})
    other.oak.edit(saved.id, importance=9)
    other.run("export", "-o", tmp_path / "all.jsonl")
    done = project.json("import", tmp_path / "all.jsonl")
    assert done["failed"] == [] and "kept the importance" in done["warnings"][0]["reason"]
