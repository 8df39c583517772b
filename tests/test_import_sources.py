"""Mulch, notes, Claude Code's folders and instruction files."""

import json
from dataclasses import replace

import pytest

from oakgit.git.repo import Repo
from oakgit.transfer.discovery import sources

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
    assert list(sources(Repo.find(project.root))) == ["log", "CLAUDE.md"]
    assert "oak import log" in project.run("import", code=2).err
    assert project.json("import", "log", "--from", "adr")["added"][0]["status"] == "resolved"


def test_a_mulch_record_is_by_whoever_first_committed_it_and_the_readme_is_no_memory(project, tmp_path):
    first = {"id": "mx-1", "type": "convention", "content": "Use tabs."}
    second = {"id": "mx-2", "type": "convention", "content": "Lint first.", "recorded_at": "2026-05-01"}
    path = ".mulch/expertise/style.jsonl"
    project.write(".mulch/README.md", "# .mulch/\n\nA tool manages this folder.\n")
    for author, entries in (("Ana", [first]), ("Bo", [first | {"tags": ["edited"]}, second])):
        project.write(path, lines(*entries))
        project.git("add", ".")
        project.git("commit", "-m", "Record", f"--author={author} <{author}@example.com>")
    loose = tmp_path / "elsewhere/expertise/ci.jsonl"
    loose.parent.mkdir(parents=True)
    loose.write_text(lines({"id": "mx-3", "type": "convention", "content": "Cache the wheels."}))

    added = project.json("import", ".", str(loose))["added"]

    authors = {each["id"]: project.store.catalog().get(each["id"]).author for each in added}
    assert authors == {"mx-1": "Ana", "mx-2": "Bo", "mx-3": None}


def test_each_packages_decisions_are_found_but_not_those_of_tests(project):
    record = "# Use queues\n\n- Status: accepted\n"
    settings = "project:\n  packages:\n    - name: web\n      adrFolder: ./web/why  # ours\n"
    folders = ("web/why", "packages/core/docs/adr", "tests/fixtures/adr", "vendor/lib/adr")
    project.commit("Decide", {".log4brains.yml": settings} | {f"{f}/0001-queues.md": record for f in folders})
    added = project.json("import", ".")["added"]
    assert [each["source"].removesuffix("/0001-queues.md") for each in added] == list(folders[:2])


@pytest.mark.parametrize(
    "top",
    [
        "---\ntitle: note\npermalink: note\n---\n\n---\ntitle: Cache keys\ntags: [ci]\n---\n",
        "---\ntags: [ci]\n---\n---\ntitle: Cache keys\n---\n",
        "---\n---\ntitle: Cache keys\ntags:\n  - ci\n---\n",
        "---\ntitle: Cache keys\ntags: [ci]\n---\n---\n",
        "---\ntitle:\xa0Cache keys\ntags\xa0:\n\xa0\xa0-\xa0ci\n---\n",
        '+++\ntitle = "Cache keys"\ntags = ["ci"]\ndate = 2021-03-04\ndraft = false\n+++\n',
        "---\n```yaml\ntitle: Cache keys\ntags: [ci]\n```\n---\n",
    ],
)
def test_a_header_as_tools_mangle_it_keeps_its_title_and_tags(project, top):
    project.write("notes/note.md", f"{top}\nThey hold the lockfile's hash.\n")
    record = project.store.catalog().get(project.json("import", "notes")["added"][0]["id"])
    assert (record.title, record.tags, record.body) == (
        "Cache keys",
        ("ci",),
        "They hold the lockfile's hash.",
    )


@pytest.mark.parametrize(
    "code",
    [
        "    rows[[other]] = f[0](other.md)",
        "1. Run:\n\n    ```r\n    rows[[other]]\n\n    ```",
        "> ~~~\n> rows[[other]]\n> ~~~",
        "Use ``rows[[other]] + `x` `` or `rows\n[[other]]`, or <code>rows[[other]]</code>.",
        "<pre>\n# first\n\nrows[[other]]\n</pre>",
        "$$\nM[[other]]\n$$",
        "$$\na\n\n    b\n\nM[[other]]\n$$",
        pytest.param("$$\n" + "x + " * 2000 + "M[[other]]\n$$", id="long"),
        "The ring $R[[other]]$, or $f[0](other.md) + \\$1$.",
        "The ring \\(R[[other]]\\), or \\[ R[[other]] \\].",
        "\\begin{align*}\nR[[other]]\n\\end{align*}",
        "Write \\[[other]] for a link.",
        "<math><mi>R[[other]]</mi></math>",
        ".. code-block:: r\n\n   rows[[other]]\n\n   rows[[other]]",
        "[source,r]\n----\nrows[[other]]\n----",
        "{code:r}\nrows[[other]]\n{code}",
        "{{< highlight r >}}\nrows[[other]]\n{{< /highlight >}}",
    ],
)
def test_code_in_a_note_comes_through_unchanged(project, code):
    project.write("notes/other.md", "# Other\n\nText.\n")
    project.write("notes/note.md", f"# Lists\n\nSee [[other]].\n\n{code}\n")
    body = project.store.catalog().get(project.json("import", "notes")["added"][0]["id"]).body
    assert body.startswith("See [other](")
    assert body.endswith(f"\n\n{code}")


@pytest.mark.parametrize(
    "text",
    ["From $5, see [[other]], to $6.", "Set $HOME as in [[other]] and $PATH.", "$$ and <pre> [[other]]"],
)
def test_a_link_near_what_only_looks_like_mathematics_is_rewritten(project, text):
    project.write("notes/other.md", "# Other\n\nText.\n")
    project.write("notes/note.md", f"# Lists\n\n{text}\n")
    assert "[other](" in project.oak.show(project.json("import", "notes")["added"][0]["id"]).body


def test_a_note_that_opens_with_a_subheading_is_titled_by_its_name(project):
    project.write("notes/Minimal Theme.md", "## To-do\n\n- Colours\n")
    record = project.store.catalog().get(project.json("import", "notes")["added"][0]["id"])
    assert (record.title, record.body) == ("Minimal Theme", "## To-do\n\n- Colours")


def test_a_repository_that_is_a_vault_is_imported_whole_when_asked(project):
    project.oak.remember("Avatars live in S3")
    project.commit("Notes", {"Kyoto.md": "Go in spring.\n", "Films/Alien.md": "Seen twice.\n"})
    added = project.json("import", ".", "--from", "markdown")["added"]
    assert {"Kyoto", "Alien"} <= {each["title"] for each in added}
    assert not any(each["source"].startswith("oak/") for each in added)


def test_a_changelog_is_not_one_memory(project):
    project.write("CHANGES.md", "## Version 2.1.0\n\n- Faster.\n\n## Version 2.0.0\n\n- Smaller.\n")
    result = project.json("import", "CHANGES.md")
    assert not result["added"]
    assert "changelog" in result["skipped"][0]["reason"]


def test_a_source_that_is_a_link_within_the_repository_is_searched(project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "private.md"
    outside.write_text("Pelicans are confidential.")
    project.write("AGENTS.md", "# Rules\n\nFeed the pelicans daily.\n")
    project.write("handbook/birds.md", "# Birds\n\nPelicans bite.\n")
    for link, target in (("CLAUDE.md", "AGENTS.md"), ("docs", "handbook"), ("OUT.md", outside)):
        (project.root / link).symlink_to(target)
    project.commit("Link", {".oak/config.yaml": "sources: [CLAUDE.md, OUT.md, docs/*.md]\n"})
    for where in ((), ("--at", "HEAD")):
        found = project.json("search", "pelicans", *where)["results"]
        assert sorted(hit["path"] for hit in found) == ["AGENTS.md", "handbook/birds.md"]


def test_oaks_own_csv_comes_back(project):
    project.commit("Code", {"a.py": "def f(): pass\n"})
    other = project.clone("other")
    saved = project.oak.remember(
        '=SUM(A1) is text\n\nWith "quotes", twice.', tags=["ci", "2026"], files=["a.py"]
    )
    project.run("resolve", saved.id, "--reason", "Fixed")
    sheet = project.root.parent / "all.csv"
    project.run("export", "-o", str(sheet))
    assert project.json("import", str(sheet))["unchanged"] == 1

    other.run("import", str(sheet))
    here, there = (each.store.catalog().get(saved.id) for each in (project, other))
    for name in ("path", "title", "body", "tags", "files", "status", "created", "author", "importance"):
        assert getattr(there, name) == getattr(here, name)
    assert there.resolved.reason == "Fixed"

    sheet.write_text(sheet.read_text().replace("twice", "thrice"))
    project.run("import", str(sheet), "--overwrite")
    edited = project.store.catalog().get(saved.id)
    assert "thrice" in edited.body
    assert edited.fingerprints == here.fingerprints


@pytest.mark.parametrize(
    ("old", "new", "field", "value"),
    [
        ('"ci, slow"', "ci", "tags", ("ci",)),
        ("Fixed now", "Fixed later", "resolved", "Fixed later"),
    ],
)
def test_an_edited_cell_that_is_not_taken_is_reported(project, old, new, field, value):
    saved = project.oak.remember("The build needs a lock", tags=["ci", "slow"])
    project.run("resolve", saved.id, "--reason", "Fixed now", "--commit", "HEAD")
    before, sheet = project.store.catalog().get(saved.id), project.root.parent / "all.csv"
    project.run("export", "-o", str(sheet))
    sheet.write_text(sheet.read_text().replace(old, new))

    (warning,) = project.json("import", str(sheet))["warnings"]
    assert field in warning["reason"] and "--overwrite" in warning["reason"]
    assert project.store.catalog().get(saved.id) == before

    project.run("import", str(sheet), "--overwrite")
    wanted = replace(before.resolved, reason=value) if field == "resolved" else value
    assert getattr(project.store.catalog().get(saved.id), field) == wanted


def test_a_sheet_that_is_out_of_date_undoes_nothing_without_overwrite(project):
    saved = project.oak.remember("The build needs a lock", tags=["ci"])
    sheet = project.root.parent / "all.csv"
    project.run("export", "-o", str(sheet))
    project.run("tag", saved.id, "--add", "slow")
    project.run("resolve", saved.id)

    result = project.json("import", str(sheet))
    assert (result["warnings"], result["unchanged"]) == ([], 1)

    project.run("import", str(sheet), "--overwrite")
    record = project.store.catalog().get(saved.id)
    assert (record.status, record.resolved, record.tags) == ("active", None, ("ci",))
