"""Taking knowledge and the journal out, and bringing them back."""

import csv
import io
import json

import pytest
from conftest import Project

from oakgit.journal import events

BY_HAND = "\ufeff---\r\n# checked twice\r\nTags: 'a, b'\r\nby: {team: ops}\r\n---\r\n# Mine\r\nA\u2028B\r\n"


@pytest.fixture
def elsewhere(tmp_path):
    return Project.create(tmp_path.resolve() / "elsewhere")


def test_export_then_import_loses_nothing(project, elsewhere, tmp_path):
    old, new, done = (
        project.json("remember", text, "--tag", "no")["id"] for text in ("Red", "Green", "Blue")
    )
    project.run("resolve", old, "--status", "superseded", "--by", new)
    project.run("resolve", done, "--reason", "Fixed: at last")
    project.run("archive", done)
    project.commit(
        "Write", {"oak/memories/by hand.md": BY_HAND, "oak/plans/p.md": "---\nstatus: done\n---\n# P\n"}
    )
    file = tmp_path / "all.jsonl"
    assert project.json("export", "-o", file)["records"] == 5
    elsewhere.git("config", "user.name", "Lin Example")
    elsewhere.run("import", file)
    assert elsewhere.run("export").out == file.read_text()
    for id in (old, new, done):
        path = project.json("show", id)["path"]
        assert elsewhere.read(path) == project.read(path)
    assert "# checked twice\r\nTags: 'a, b'\r\n" in elsewhere.read("oak/memories/by hand.md")
    assert project.json("import", file)["unchanged"] == elsewhere.json("import", file)["unchanged"] == 5


def test_a_later_export_updates_and_an_earlier_one_undoes_nothing(project, elsewhere, tmp_path):
    made = project.json("remember", "Tokens last an hour.", "--title", "Tokens")
    first, second = tmp_path / "1.jsonl", tmp_path / "2.jsonl"
    project.run("export", "-o", first)
    project.commit("Edit", {made["path"]: project.read(made["path"]).replace("an hour", "a day")})
    project.run("export", "-o", second)
    elsewhere.run("import", first)
    elsewhere.run("resolve", made["id"])
    for file in (second, first):
        assert elsewhere.json("import", file)["warnings"] == []
        record = elsewhere.json("show", made["id"])
        assert (record["body"], record["status"]) == ("Tokens last a day.", "resolved")


def test_a_line_cannot_write_outside_the_records(project):
    paths = ("../out.md", "oak/memories/../../out.md", ".github/out.md")
    project.write(
        "in.jsonl", "\n".join(json.dumps({"id": path, "path": path, "title": "T"}) for path in paths)
    )
    result = project.json("import", "in.jsonl")
    assert (len(result["added"]), len(result["failed"])) == (2, 1)
    assert not list(project.root.parent.rglob("out.md"))


def test_in_a_spreadsheet_text_stays_text(project):
    titles = ["=1+1", "@SUM(A1)", "-2", "1e3", "007", "1/2", "TRUE", "Mar 1", 'Plain, "quoted" é']
    project.write("in.jsonl", "\n".join(json.dumps({"title": title, "body": "a\nb"}) for title in titles))
    project.run("import", "in.jsonl")
    project.run("export", "-o", "out.csv")
    text = project.read("out.csv")
    rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
    assert text.startswith("\ufeffid,")
    assert {row["title"] for row in rows} == {*(f"'{title}" for title in titles[:-1]), titles[-1]}
    assert {(row["body"], row["importance"]) for row in rows} == {("a\nb", "5")}


def test_a_digest_fits_its_budget_and_replaces_only_its_block(project):
    notes = [{"title": f"Note {number} " + "word " * 20} for number in range(30)]
    notes += [{"title": "Vital <!-- oak digest: end -->", "importance": 9, "type": "gotcha"}]
    notes += [{"title": "Obsolete", "importance": 10, "status": "resolved"}]
    project.write("in.jsonl", "\n".join(map(json.dumps, notes)))
    project.run("import", "in.jsonl")
    digest = project.run("export", "--format", "digest", "--max-tokens", 200).out
    assert 600 < len(digest.encode()) <= 800
    assert "Vital" in digest and "Obsolete" not in digest
    project.write("AGENTS.md", "# Ours\r\n")
    project.run("export", "-o", "AGENTS.md")
    project.write("AGENTS.md", project.read("AGENTS.md") + "After\r\n")
    project.run("export", "-o", "AGENTS.md", "--max-tokens", 200)
    assert project.read("AGENTS.md") == f"# Ours\n\n{digest}After\n".replace("\n", "\r\n")
    assert project.json("import", "AGENTS.md", "-n")["inbox"] == 1


def test_a_backup_brings_the_journal_to_another_machine(project, elsewhere):
    happened = [{"kind": "prompt", "text": "Mend the cart"}, {"kind": "tool", "tool": "Read", "at": 1e9}]
    events.add(project.store.repo, "s1", "codex", [*happened, happened[1]])
    project.run("backup", "-o", "mine.jsonl")
    file = project.root / "mine.jsonl"
    assert (file.stat().st_mode & 0o777, project.git("status", "--short")) == (0o600, "")
    assert [elsewhere.json("import", file)["entries"] for _ in range(2)] == [4, 0]
    assert elsewhere.json("sql", "SELECT agent, prompt_count, tool_count FROM sessions")["rows"] == [
        ["codex", 1, 2]
    ]
    assert elsewhere.git("status", "--short") == ""
    assert project.json("ci", "backup", "--no-include-activities")["entries"] == 2
    assert project.json("ci", "restore")["sources"] == {"backup": 1}
    assert "not a backup" in project.run("backup", "README.md", code=1).err


def test_a_backup_holds_the_writes_that_still_wait(project, elsewhere):
    project.commit("Commit by hand", {".oak/config.yaml": "commit: manual\n"})
    id = project.json("remember", "The cart forgets coupons after a refresh.")["id"]
    file = project.json("backup")["path"]
    assert project.json("import", file)["entries"] == 0
    assert [bool(elsewhere.json("import", file)["entries"]) for _ in range(2)] == [True, False]
    elsewhere.run("restore", "--all")
    assert elsewhere.json("show", id)["body"] == "The cart forgets coupons after a refresh."
    project.run("commit")
    assert project.json("import", file)["entries"] == 0


@pytest.mark.parametrize(
    ("body", "gist"),
    [
        ("`flush()` comes before close.\n\nMore.", "`flush()` comes before close."),
        ("Warning: never on a Friday.\n\nMore.", "Warning: never on a Friday."),
        ("- Drain it\n- Stop it", "- Drain it - Stop it"),
        ("Status: accepted\n\n## Why\nIt is cheap.", "It is cheap."),
    ],
)
def test_a_digest_gives_a_text_however_it_starts(project, body, gist):
    id = project.oak.remember(body, title="Writer").id
    assert f"- Writer: {gist} ({id})" in project.run("export", "--format", "digest").out


def test_a_digest_quotes_prose_and_not_code(project):
    id = project.oak.remember("```sh\n# log in\n\ngh auth login\n```\n\nLog in first.", title="Projects").id
    assert f"- Projects: Log in first. ({id})" in project.run("export", "--format", "digest").out


def test_a_tracked_file_is_not_rewritten_under_another_commit_unless_its_hook_asks(project):
    project.oak.remember("Avatars live in S3")
    hook = "env -u GIT_INDEX_FILE -u GIT_AUTHOR_DATE oak export -o README.md 2>.git/said; git diff >.git/diff"
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\n{hook}\noak export -o README.md\n").chmod(0o755)
    project.git("commit", "--allow-empty", "--message", "Work")
    assert "Nothing was changed" in project.read(".git/said") and project.read(".git/diff") == ""
    assert "Avatars" in project.read("README.md")
