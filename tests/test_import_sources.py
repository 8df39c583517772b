"""Mulch, notes, Claude Code's folders and instruction files."""

import json

from oakgit.transfer.survey import sources

KEY = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"


def lines(*entries):
    return "".join(
        json.dumps({"recorded_at": "2026-03-04T05:06:07.123Z"} | entry) + "\n" for entry in entries
    )


def test_mulch_keeps_ids_evidence_and_links(project):
    pattern = {
        "id": "mx-1",
        "type": "pattern",
        "name": "retry",
        "description": "Retry twice.",
        "files": ["a.py"],
    }
    failure = {
        "id": "mx-2",
        "type": "failure",
        "description": "Retries pile up.",
        "resolution": "Add jitter.",
    }
    failure |= {
        "supersedes": ["mx-1", "mx-gone"],
        "evidence": {"commit": "1e3"},
        "classification": "foundational",
    }
    own = {"id": "mx-3", "type": "flake", "test_path": "tests/a.py", "relates_to": ["net:mx-2"]}
    namesake = pattern | {"name": "other", "description": "Something else.", "recorded_at": "2026-05-05"}
    project.write(".mulch/expertise/net.jsonl", lines(pattern, pattern, failure, own) + "<<<<<<< HEAD\n")
    project.write(".mulch/expertise/ui.jsonl", lines(namesake))
    old = {"id": "mx-4", "type": "convention", "content": "Tabs.", "status": "archived"}
    project.write(".mulch/archive/style.jsonl", "# ARCHIVED\n" + lines(old))
    result = project.json("import", ".mulch")
    assert [one["path"] for one in result["failed"]] == [".mulch/expertise/net.jsonl:5"]
    assert len(result["added"]) == 5
    first, second, third, fourth = (project.store.catalog().get(f"mx-{number}") for number in (1, 2, 3, 4))
    assert (first.status, first.superseded_by, first.files) == ("superseded", "mx-2", ("a.py",))
    assert (second.type, second.importance, second.tags) == ("gotcha", 8, ("net",))
    assert (second.body, second.created) == (
        "Retries pile up.\n\n**Resolution:** Add jitter.",
        "2026-03-04T05:06:07Z",
    )
    assert (second.extra["source_evidence"], second.extra["source_supersedes"]) == (
        {"commit": "1e3"},
        ["mx-gone"],
    )
    assert (third.extra["related"], third.extra["test_path"]) == (["mx-2"], "tests/a.py")
    assert fourth.archived
    assert project.store.catalog().get(result["added"][-1]["id"]).status == "active"
    assert project.json("import", ".mulch")["unchanged"] == 5


def test_wiki_links_between_notes_become_links(project):
    project.write("vault/.obsidian/app.md", "# Settings\n")
    project.write("vault/Templates/Daily.md", "---\ncreated: {{date}}\n---\n")
    project.write(
        "vault/deep/Token Store.md", "---\naliases: [keys]\ntype: note\nrating: 7\n---\nIn the vault.\n"
    )
    project.write(
        "vault/Auth.md", "See [[token store#Rotation|the store]], [[keys]], [[Gone]] and `[[keys]]`.\n"
    )
    auth, store = (project.store.catalog().get(one["id"]) for one in project.json("import", "vault")["added"])
    name = store.path.rpartition("/")[2]
    assert auth.body == f"See [the store]({name}#rotation), [keys]({name}), [[Gone]] and `[[keys]]`."
    assert (auth.title, auth.extra["related"]) == ("Auth", [store.id])
    assert (store.extra["source_type"], store.extra["rating"]) == ("note", "7")


def test_plans_rules_and_what_claude_knows_of_the_user_stay_private(project, tmp_path):
    folder = tmp_path / "claude"
    for name, text in {
        "memory/MEMORY.md": "- [Ask first](ask.md) — pushing\n- [The user](me.md) — dislikes Mondays\n",
        "memory/ask.md": "---\nname: ask\ntype: feedback\n---\nAsk before pushing. [[me]]\n",
        "memory/me.md": "---\nname: me\nmetadata:\n  type: user\n---\nDislikes Mondays.\n",
        "elsewhere/old-mac.md": "---\rtype: user\r---\r# Also the user\rNo Mondays.\r",
        "plans/brisk-otter.md": "# Plan: Migrate quietly\n\nStep one.\n",
        "CLAUDE.md": "# Guide\n@AGENTS.md\n## Tests\nRun quietly.\n```sh\n# no heading\n```\n### Slow\nSkip.",
        ".cursor/rules/ts.mdc": "---\ndescription: TypeScript\nglobs: *.ts,*.tsx\n---\nStrict, quietly.\n",
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    result = project.json("import", folder)
    assert ([one["title"] for one in result["added"]], result["plans"], result["inbox"]) == (
        ["Ask first"],
        1,
        5,
    )
    history = project.git("log", "--patch")
    assert "Mondays" not in history and "quietly" not in history
    titles = {one["title"] for one in project.json("inbox")["results"]}
    assert titles == {"The user", "Also the user", "Tests", "Tests: Slow", "TypeScript"}
    assert "Nothing new" in project.run("import", folder).out
    (folder / "plans/brisk-otter.md").write_text("# Plan: Migrate loudly\n")
    assert project.json("import", folder)["plans"] == 1
    assert [one["title"] for one in project.json("plans")["results"]] == ["Plan: Migrate loudly"]
    (folder / "plans/brisk-otter.md").write_text("# Plan: Migrate loudly\n\nAt noon.\n")
    plan = project.oak.refresh_plan(project.json("plans")["results"][0]["id"])
    assert "At noon." in plan.body
    assert str(folder) not in project.read(project.oak.share_plan(plan.id).path)


def test_an_accepted_rule_keeps_its_source_date_and_author(project):
    opening = "This file provides guidance to an agent when working with code in this repository."
    project.write("CLAUDE.md", f"# CLAUDE.md\n\n{opening}\n\n## Tests\n\nRun them on one core.\n")
    project.git("add", ".")
    project.git("commit", "-m", "Guide", "--date=2019-05-06T07:08:09Z", "--author=Lin <l@example.com>")
    project.run("import", "CLAUDE.md")
    (proposal,) = project.json("inbox")["results"]
    accepted = project.json("inbox", "accept", proposal["id"])["results"][0]
    record = project.store.catalog().get(accepted["memory"])
    assert (record.created, record.author) == ("2019-05-06T07:08:09Z", "Lin")
    assert record.extra["imported_from"] == "CLAUDE.md#Tests"


def test_secrets_are_masked_everywhere_and_nothing_is_superseded(project, tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    (notes / "a.md").write_text(f"---\nextra: [{KEY}]\n---\n# Key {KEY}\n\nUse {KEY}.\n")
    (notes / f"{KEY}.md").write_text("Nothing else.\n")
    for seconds in (30, 45):
        (notes / f"{seconds}.md").write_text(f"# Timeout\n\nThe request timeout is {seconds} seconds.\n")
    result = project.json("import", notes)
    assert result["masked"] and {one["status"] for one in result["added"]} == {"active"}
    assert KEY[4:].lower() not in project.git("log", "--patch").lower()
    assert not any(KEY.encode() in path.read_bytes() for path in (project.root / ".git/oak").rglob("*.json*"))
    assert project.json("import", notes)["unchanged"] == 4


def test_one_bad_file_costs_one_file(project, tmp_path):
    (tmp_path / "outside.md").write_text("# Private\n")
    project.write("notes/good.md", "# Good\n")
    project.write("notes/huge.md", "x" * (2**20 + 1))
    project.write("notes/latin.md", b"# A\n\ncaf\xe9\n")
    project.write("notes/merged.md", "# A\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    (project.root / "notes/link.md").symlink_to(tmp_path / "outside.md")
    result = project.json("import", "notes")
    assert [one["title"] for one in result["added"]] == ["Good"]
    assert [one["path"] for one in result["failed"]] == [
        "notes/huge.md:1",
        "notes/latin.md:3",
        "notes/merged.md:2",
    ]
    assert result["skipped"] == [{"path": "notes/link.md", "reason": "a symbolic link"}]
    assert "leaves the repository" in project.run("import", "notes/link.md", code=1).err
    assert "not UTF-8" in project.run("import", "notes/latin.md", code=1).err
    assert "There is no" in project.run("import", "nowhere", code=1).err
    assert "did you mean 'mulch'" in project.run("import", "notes", "--from", "mulc", code=2).err


def test_from_overrides_and_the_usual_places_are_found(project):
    project.commit(
        "Notes", {".adr-dir": "log\n", "log/choice.md": "# Choice\n\nStatus: Rejected\n", "CLAUDE.md": "Hi"}
    )
    assert [found.path for found in sources(str(project.root))] == ["log", "CLAUDE.md"]
    assert "oak import log" in project.run("import", code=2).err
    assert project.json("import", "log", "--from", "adr")["added"][0]["status"] == "resolved"
