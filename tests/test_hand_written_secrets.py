"""A secret that a person typed into a record stays in that file."""

import pytest
from agent_payloads import ClaudeCode, send
from journals import files_holding
from serving import serving
from test_agent_commits import Agent

from oakgit.memories.editing import rewrite

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
PASSWORD = "hunter" + "22x"
KEY = "-----BEGIN PRIVATE KEY-----\n" + ("MIIEvQIBADANBgkq" * 4 + "\n") * 3 + "-----END PRIVATE KEY-----"
FILE = "oak/memories/deploy.md"
RECORD = f"""---
id: m-deploy
type: gotcha
files: README.md
tags: [{TOKEN}]
context: Found {TOKEN} in the logs
db_password: {PASSWORD}
reopened: {{at: 2025-01-02, reason: "It is back: {TOKEN}"}}
# and {TOKEN} in a comment
---
# Deploying the shop needs {TOKEN}

Run the deploy script with password={PASSWORD} or it hangs.
"""


@pytest.fixture
def shop(project):
    decision = f"# Deploying the shop by script\n\nWith {TOKEN}.\n"
    written = {"oak/memories/deploy.md": RECORD, "oak/plans/ship.md": decision, "adr/1.md": decision}
    written["oak/memories/old.md"] = (
        f"---\nstatus: resolved\nresolved: {{by: {TOKEN}, reason: {TOKEN}}}\n---\n# Old\n"
    )
    project.commit("Notes", written | {".oak/config.yaml": "sources: [adr]\n"})
    project.commit("Again", {"oak/memories/deploy.md": RECORD.replace("2025-01-02", "2025-02-03")})
    return project


def test_an_agent_is_told_the_note_without_it(shop):
    for session, step in enumerate((ClaudeCode.start, lambda agent: agent.read("README.md"))):
        claude = ClaudeCode(shop.root, f"s{session}")
        told = send(shop, claude, [*step(claude), *claude.prompt("Deploying the shop with the script hangs")])
        assert "m-deploy" in told and "[REDACTED]" in told
        assert TOKEN not in told and PASSWORD not in told


def test_no_command_or_cache_hands_it_on(shop):
    for command in (
        ["search", "deploying the shop"],
        ["search", "deploying the shop", "--at", "HEAD"],
        ["context", "deploying the shop", "--file", "README.md"],
        ["show", "m-deploy"],
        ["memories"],
        ["plans"],
        ["learnings"],
        ["why", "README.md"],
        ["log", "oak/memories/old.md"],
        ["review", "HEAD~2"],
        ["export"],
        ["sql", "SELECT * FROM memory_observations"],
        ["sql", "SELECT * FROM resolution_events"],
    ):
        said = shop.run(*command, "--json", code=None).out
        assert "[REDACTED]" in said and TOKEN not in said and PASSWORD not in said, command
    assert files_holding(shop.root / ".oak", TOKEN) == []
    assert "secret" in [finding["kind"] for finding in shop.json("check", code=1)["problems"]]
    assert shop.git("status", "--porcelain") == ""


def keeps_its_words(shop):
    text = shop.read(FILE)
    return "[REDACTED]" not in text and (text.count(TOKEN), text.count(PASSWORD)) == (5, 2)


@pytest.mark.parametrize(
    "command",
    [
        ["tag", "m-deploy", "--add", "ops"],
        ["edit", "m-deploy", "--importance", "9"],
        ["confirm", "m-deploy"],
        ["archive", "m-deploy"],
    ],
)
def test_changing_one_thing_writes_no_mask_over_the_rest(shop, command):
    ran = shop.run(*command, "--json")
    assert ran.json["commit"] and TOKEN not in ran.out
    assert keeps_its_words(shop)


def test_a_new_title_leaves_the_text_alone(shop):
    assert shop.json("edit", "m-deploy", "--title", "Deploying")["masked"] == []
    assert f"# Deploying\n\nRun the deploy script with password={PASSWORD} or it hangs.\n" in shop.read(FILE)


def test_an_agent_that_corrects_what_it_was_shown_changes_only_that(shop):
    lines = ["One:", f"password={PASSWORD}", "Two:", "password=other33y", KEY, "It hangs."]
    shop.commit(
        "Keys", {"oak/memories/keys.md": "---\nid: m-keys\n---\n# Keys\n\n" + "\n".join(lines) + "\n"}
    )
    shown = shop.oak.show("m-keys").body
    shop.oak.edit("m-keys", text=shown.partition("]\n")[2].replace("hangs", f"needs {TOKEN}"))
    body = shop.read("oak/memories/keys.md").partition("# Keys\n\n")[2]
    assert body == f"Two:\npassword=other33y\n{KEY}\nIt needs [REDACTED].\n"


def test_a_secret_is_not_put_back_where_it_would_show(shop):
    shop.commit("Key", {"oak/memories/key.md": f"---\nid: m-key\n---\n# Key\n\npassword: |\n  {PASSWORD}\n"})
    assert shop.oak.show("m-key").body == "password: |\n  [REDACTED]"
    shop.oak.edit("m-key", text="It is\n  [REDACTED]")
    assert PASSWORD not in shop.oak.show("m-key").body


def test_the_editor_saves_none_and_says_so(shop):
    saved = rewrite(shop.store, "m-deploy", shop.read(FILE).replace("hangs", "stops"))
    assert saved.masked and TOKEN not in shop.read(FILE) and PASSWORD not in shop.read(FILE)
    assert shop.oak.show("m-deploy").tags == ("[REDACTED]",)


def test_importing_an_export_writes_no_mask_over_it(shop):
    shop.run("export", "--output", shop.root.parent / "all.jsonl")
    shop.run("edit", "m-deploy", "--importance", "9")
    assert shop.json("import", shop.root.parent / "all.jsonl")["warnings"] == []
    shop.run("import", shop.root.parent / "all.jsonl", "--overwrite")
    assert keeps_its_words(shop)


def test_a_lost_write_comes_back_without_a_mask(shop):
    shop.oak.edit("m-deploy", text=shop.oak.show("m-deploy").body + "\nMore.")
    shop.git("reset", "--hard", "HEAD~1")
    shop.run("restore", "--all")
    assert shop.oak.show("m-deploy").body.endswith("More.") and keeps_its_words(shop)


def test_no_page_shows_it_and_the_form_keeps_it(shop):
    with serving(shop) as server:
        for path in (
            "/memories",
            "/memories?q=deploy",
            "/memories/m-deploy",
            "/memories/m-deploy/edit",
            "/plans",
        ):
            page = server.get(path).text
            assert "[REDACTED]" in page and TOKEN not in page and PASSWORD not in page, path
        shown = shop.oak.show("m-deploy")
        form = {"id": shown.id, "title": shown.title, "old_title": shown.title, "context": shown.context}
        form |= {"text": f"{shown.body}\r\nMore.", "tags": "[REDACTED], ops", "files": "README.md"}
        refused = server.post("/memories/save", version="older", **form)
        assert refused.status == 409 and TOKEN not in refused.text and PASSWORD not in refused.text
        assert server.post("/memories/save", **form).status == 303
    assert keeps_its_words(shop) and shop.read(FILE).endswith("hangs.\nMore.\n")
    assert shop.oak.show("m-deploy").tags == ("[REDACTED]", "ops")


def test_a_proposal_is_masked_and_still_reads_as_a_record(project):
    clone = project.clone("clone")
    clone.commit("Note", {FILE: f"---\nid: m-deploy\ntitle: {TOKEN} leaked\ntags: [ci, {TOKEN}]\n---\n"})
    proposed = clone.json("show", "m-deploy", "--at", clone.json("propose")["branch"])
    assert (proposed["title"], proposed["tags"]) == ("[REDACTED] leaked", ["ci", "[REDACTED]"])
    assert clone.read(FILE).count(TOKEN) == 2


def test_an_id_that_is_a_secret_is_replaced_and_its_links_still_meet(project):
    old, new = f"---\nid: {TOKEN}\n---\n# Old\n", f"---\nid: m-new\nsupersedes: [{TOKEN}]\n---\n# New\n"
    project.commit("Notes", {"oak/memories/old.md": old, "oak/memories/new.md": new})
    assert TOKEN not in project.run("export").out and files_holding(project.root / ".oak", TOKEN) == []
    (id,) = project.oak.show("m-new").supersedes
    assert project.oak.show(id).status == "superseded"
    project.run("tag", id, "--add", "ops")
    project.run("check", "--fix")
    assert TOKEN not in project.git("log", "--format=%B") and files_holding(project.root / "oak", TOKEN) == []
    assert (project.oak.show(id).status, project.oak.show(id).tags) == ("superseded", ("ops",))


def test_imported_ids_that_are_secrets_are_replaced(project):
    lines = [f'{{"id": "{TOKEN}{n}", "title": "Note {n}"}}\n' for n in range(2)]
    project.write("../notes.jsonl", "".join(lines))
    ran = project.run("import", "../notes.jsonl", "--json")
    assert "GitHub token" in ran.out + ran.err
    assert [each["id"][:2] for each in ran.json["added"]] == ["m-", "m-"]
    assert TOKEN not in project.git("log", "--patch")
    assert project.json("import", "../notes.jsonl")["unchanged"] == 2


def test_a_secret_in_a_name_is_reported_and_never_published(project):
    clone = project.clone("clone")
    clone.run("remember", "SK learn v2x9 pins 7k2qf9xw3d4 of numpy")
    clone.run("check")
    assert "holds a secret" in clone.run("propose", "--branch", TOKEN, code=2).err
    clone.commit("Note", {f"oak/memories/{TOKEN}.md": "---\nid: m-named\n---\n# Named\n"})
    assert "its name holds a secret" in clone.run("check", code=1).out
    assert "its name holds a secret" in clone.run("review", "origin/main").out
    for command in (["resolve", "m-named"], ["propose"]):
        assert "Rename the file" in clone.run(*command, code=1).err
    clone.run("delete", "m-named")


@pytest.mark.parametrize("name", [TOKEN, f"deploy with {TOKEN} only", f"{TOKEN}/note", f'old.md/"{TOKEN}"'])
def test_a_secret_in_a_name_is_never_shown(project, tmp_path, name):
    note = "---\nid: m-named\ntype: gotcha\nfiles: README.md\n---\n# Deploys need a ticket\n"
    project.commit("Notes", {f"oak/memories/{name}.md": note, f"oak/plans/{name}.md": "---\na: [\n---\n"})
    commands = ["show m-named", "memories", "search deploys", "search deploys --at HEAD", "log m-named"]
    commands += ["check", "status", "review HEAD~", "why README.md", "context deploys", "resolve m-named"]
    commands += ["export", "export --at HEAD", "export -f csv", "report knowledge-health --print"]
    shown = [project.run(*each.split(), *form, code=None) for each in commands for form in ([], ["--json"])]
    shown += [project.run("review", "HEAD~", "--format", form) for form in ("markdown", "github")]
    shown += [project.run("sql", "SELECT path FROM memory_observations")]
    project.run("export", "-o", tmp_path / "all.jsonl")
    shown += [(tmp_path / "all.jsonl").read_text(), Agent(project).call("oak_search", query="deploys")]
    with serving(project) as server:
        shown += [server.get(path).text for path in ("/memories", "/memories/m-named")]
    assert [each for each in shown if TOKEN in str(each)] == []
    assert project.json("show", "m-named")["path"] == f"oak/memories/{name.replace(TOKEN, '[REDACTED]')}.md"
    other = project.create(tmp_path / "other")
    other.run("import", tmp_path / "all.jsonl")
    assert other.oak.show("m-named").title == "Deploys need a ticket"


def test_a_secret_given_as_a_session_stays_out_of_the_journal(project):
    project.run("explore", "Looked at the cache", "--session", TOKEN)
    assert files_holding(project.root / ".git/oak", TOKEN) == []
