"""The everyday commands, as a person or a script uses them."""

import os

import pytest
from conftest import Project

from oakgit import OakError

TOPICS = ["Billing rounds half up", "Avatars live in S3", "Cron runs in UTC"]


def ids(page):
    return [record["id"] for record in page["results"]]


def trailers(project):
    return project.git("log", "-1", "--format=%(trailers:only,unfold)").splitlines()


def test_a_log_follows_a_renamed_file_and_the_current_branch(project):
    saved = project.json("remember", "Totals include tax")

    def changes():
        return [entry["changes"] for entry in project.json("log", saved["id"])["results"]]

    assert changes() == [["created"]]
    project.git("switch", "-c", "topic")
    project.git("mv", saved["path"], "oak/memories/tax.md")
    project.commit("Rename")
    project.run("tag", saved["id"], "--add", "tax")
    assert changes() == [["tags"], [], ["created"]]
    project.git("switch", "main")
    assert changes() == [["created"]]


def test_the_main_story(project):
    project.run("init")
    saved = project.json(
        "remember",
        "Two tabs refreshing at once invalidate each other's token.",
        "-t",
        "gotcha",
        "--title",
        "Refresh races across tabs",
        "--tag",
        "auth,jwt",
        "--session",
        "s-1",
    )
    assert saved["commit"] == project.git("rev-parse", "HEAD")
    assert ids(project.json("search", "concurrent browser windows refresh tokens")) == [saved["id"]]
    project.run("resolve", saved["id"][:6], "--reason", "Takes a lock", "--session", "s-2")
    assert project.git("log", "-1", "--format=%s") == 'oak: resolve "Refresh races across tabs"'
    assert {f"Oak-Id: {saved['id']}", "Oak-Status: resolved", "Oak-Session: s-2"} <= set(trailers(project))
    assert project.git("show", "--format=", "--name-only") == saved["path"]
    clone = project.clone("clone")
    assert clone.json("search", "refresh")["results"] == []
    assert ids(clone.json("search", "refresh", "--include-resolved")) == [saved["id"]]
    resolved = clone.json("show", saved["id"])["resolved"]
    assert (resolved["by"], resolved["session"], resolved["reason"]) == ("Ada Example", "s-2", "Takes a lock")
    log = clone.json("log", saved["id"])["results"]
    assert [(entry["changes"], entry["session"]) for entry in log] == [
        (["status"], "s-2"),
        (["created"], "s-1"),
    ]
    assert clone.git("status", "--porcelain") == project.git("status", "--porcelain") == ""


def test_init_repeats_and_deinit_keeps_the_knowledge(project):
    project.run("init")
    head = project.git("rev-parse", "HEAD")
    assert project.json("init")["created"] == []
    assert project.git("rev-parse", "HEAD") == head
    saved = project.oak.remember(TOPICS[0])
    project.run("deinit")
    assert not (project.root / ".oak").exists()
    assert project.git("ls-files").split() == ["README.md", saved.path]
    assert project.git("status", "--porcelain") == ""


def test_init_and_deinit_leave_what_oak_did_not_write(project):
    theirs = {".oak/config.yaml": "version: 1.5.7\nagents: [claude]\n", ".oak/ci/activities.db": "their data"}
    project.commit("OAK", theirs)
    for command in (["init"], ["remember", TOPICS[0]], ["reindex"], ["deinit"]):
        project.run(*command)
        assert {path: project.read(path) for path in theirs} == theirs


def test_a_decision_keeps_its_reasons_and_text_can_be_piped(project):
    saved = project.json(
        "remember",
        "-t",
        "decision",
        "--rationale",
        "One less service",
        "--alternative",
        "Redis, SQS",
        stdin="\ufeff# Queue in Postgres\r\n\r\nWith SKIP LOCKED.\r\n",
    )
    record = project.oak.show(saved["id"])
    assert record.title == "Queue in Postgres"
    assert (
        record.body
        == "With SKIP LOCKED.\n\n## Rationale\n\nOne less service\n\n## Alternatives\n\n- Redis, SQS"
    )


def test_a_decisions_sections_read_as_labels_on_one_line(project):
    project.commit("Add jobs", {"jobs.py": "def enqueue(job):\n    return insert(job)\n"})
    project.git("switch", "--quiet", "--create", "queue")
    project.oak.remember(
        "Queue jobs in Postgres", type="decision", rationale="One less service.", files="jobs.py#enqueue"
    )
    project.commit("Publish jobs", {"jobs.py": "def enqueue(job):\n    return publish(job)\n"})
    for command in ("review main", "why jobs.py", "context -f jobs.py", "search postgres", "inbox"):
        printed = project.run(*command.split()).out
        assert "Rationale: One less service." in printed, command
        assert printed.count("Queue jobs in Postgres") == 1, command


def test_the_editor_writes_and_edits_and_never_loses_text(project, monkeypatch):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "echo 'Typed in an editor' >")
    id = project.json("remember", "--edit")["id"]
    monkeypatch.setenv("EDITOR", "printf '\\nAnd more.\\n' >>")
    project.run("edit", id)
    assert project.oak.show(id).body == "And more."
    monkeypatch.setenv("EDITOR", "printf -- '---\\ntags: [\\n---\\nPrecious' >")
    kept = project.run("edit", id, code=1).err.split("kept in ")[1].strip()
    with open(kept) as file:
        assert "Precious" in file.read()
    os.remove(kept)
    assert project.git("status", "--porcelain") == ""


def test_editing_changes_only_what_was_named(project):
    saved = project.oak.remember("Long text here. It has two sentences.", title="Own title", tags="a")
    project.run("edit", saved.id, "--importance", "8")
    assert project.git("show", "--format=", "--numstat").split()[:2] == ["1", "1"]
    project.run("edit", saved.id, "--text", "New text", "--tag", "")
    record = project.oak.show(saved.id)
    assert (record.title, record.body, record.tags, record.importance) == ("Own title", "New text", (), 8)
    version = project.oak.file(saved.id).version
    project.oak.tag(saved.id, add="b")
    with pytest.raises(OakError, match="changed while you were editing"):
        project.oak.edit(saved.id, text="Stale", version=version)


def test_filters_and_paging(project):
    project.commit(
        "Notes",
        {
            "oak/memories/a.md": "---\nid: a\ntype: gotcha\ntags: [Auth]\nfiles: src/auth/*.py\n"
            "created: 2020-01-01\n---\nA",
            "oak/memories/b.md": "---\nid: b\nauthor: Lin\n"
            "files: src/pay.py#charge\ndate: 2021-01-01\n---\nB",
            "oak/memories/c.md": "---\nid: c\nstatus: resolved\n---\nC",
            "oak/memories/d.md": "---\nid: d\narchived: yes\n---\nD",
        },
    )
    for options, expected in {
        "": "b a",
        "--status all": "c b a",
        "--archived": "d",
        "-t Gotcha": "a",
        "--tag auth": "a",
        "--file src/auth/login.py": "a",
        "--file src": "b a",
        "--author ada": "a",
        "--status all --since 7d": "c",
        "--before 2020-06-01": "a",
        "-n 1 --offset 1": "a",
    }.items():
        assert ids(project.json("memories", *options.split())) == expected.split(), options
    assert "'gotcha'" in project.run("memories", "-t", "gotca", code=2).err


@pytest.mark.parametrize("command", ["resolve", "archive", "tag --add x", "delete"])
def test_many_records_change_in_one_commit_and_only_once(project, command):
    chosen = [project.oak.remember(text, tags="old") for text in TOPICS[:2]]
    project.oak.remember(TOPICS[2])
    head = project.git("rev-parse", "HEAD")
    assert len(project.json(*command.split(), "--tag", "old", "--dry-run")["results"]) == 2
    assert (project.git("rev-parse", "HEAD"), project.git("status", "--porcelain")) == (head, "")
    project.run(*command.split(), "--tag", "old")
    project.run(*command.split(), "--tag", "old")
    assert project.git("rev-parse", "HEAD~1") == head
    assert set(project.git("show", "--format=", "--name-only").split()) == {saved.path for saved in chosen}


def test_supersession_is_undone_by_reopening_and_never_cycles(project):
    first, second, third = (project.oak.remember(text).id for text in TOPICS)
    project.run("supersede", first, "--by", second)
    project.run("resolve", second, "--status", "superseded", "--by", third)
    assert project.json("show", first)["superseded_by"] == second
    assert project.json("supersede", first, "--by", second)["commit"] is None
    for old, new, why in ((third, first, "cycle"), (third, third, "itself")):
        assert why in project.run("supersede", old, "--by", new, code=1).err
    project.run("reopen", first, "--reason", "Both hold")
    assert (project.oak.show(first).status, project.oak.show(first).reopened.reason) == (
        "active",
        "Both hold",
    )
    assert (project.oak.show(second).supersedes, project.oak.show(second).distinct) == ((), (first,))
    project.run("delete", second)
    assert project.oak.show(third).supersedes == ()
    assert project.json("log", second)["results"][0]["changes"] == ["deleted"]


def test_a_hand_written_file_takes_its_dates_from_git_and_its_id_on_the_first_transition(project):
    project.write("oak/memories/team/Deploys.md", "# Deploys\r\n\r\nNeed two approvals.\r\n")
    assert project.oak.memories().results[0].author is None
    project.git("add", "oak")
    project.git("commit", "-m", "Note", "--author", "Lin <lin@example.com>", "--date", "2020-02-03T04:05:06Z")
    record = project.oak.memories().results[0]
    assert (record.author, record.created) == ("Lin", "2020-02-03T04:05:06Z")
    project.oak.resolve(record.id)
    text = project.read(record.path)
    assert text.startswith(f"---\r\nid: {record.id}\r\n") and text.endswith(
        "# Deploys\r\n\r\nNeed two approvals.\r\n"
    )
    assert project.oak.show(record.id).created == record.created


def test_a_session_is_named_in_full_or_by_the_start_of_its_uuid(project):
    long = project.oak.remember(TOPICS[0], session="5b1e0c52-77aa-4c1e-9d0e-0f3f2f6a9b10")
    project.oak.remember(TOPICS[1], session="session-10")
    assert ids(project.json("memories", "--from-session", "5b1e0c52")) == [long.id]
    assert ids(project.json("memories", "--from-session", "session-1")) == []


def test_the_archive_is_listed_whatever_the_status(project):
    closed, _ = (project.oak.remember(topic) for topic in TOPICS[:2])
    project.run("resolve", closed.id)
    project.run("archive", "--status", "resolved")
    assert ids(project.json("memories", "--archived")) == [closed.id]
    assert ids(project.json("memories", "--archived", "--status", "active")) == []


def test_the_spellings_that_people_guess(project):
    for name, year in (("m-db1", 2020), ("m-new", 2021)):
        project.commit(
            "Note", {f"oak/memories/{name}.md": f"---\nid: {name}\ncreated: {year}-01-01\n---\n{name}"}
        )
    project.run("tag", "m-new", "m-db", "db", "+sql")
    assert [record["tags"] for record in project.run("--json", "list").json["results"]] == [["db", "sql"]] * 2
    assert project.run("remote", "--json", "list").json == project.json("remote", "list")
    project.run("backlog", "add", "Upgrade the queue")
    (item,) = project.json("backlog")["results"]
    assert project.run("backlog", "--json", "approve", item["id"]).json
    project.run("tag", "--tag", "db", "store")
    assert project.oak.show("m-db1").tags == ("db", "sql", "store")

    assert "OLD --by NEW" in project.run("supersede", "m-new", "m-db1", code=2).err
    project.run("supersede", "m-db1", "m-new")
    assert (project.oak.show("m-db1").superseded_by, project.oak.show("m-new").status) == ("m-new", "active")

    project.commit("Plan", {"oak/plans/move.md": "---\nid: p-move\n---\n# Move"})
    assert "oak done p-move" in project.run("resolve", "p-move", code=1).err
    project.run("done", "p-move")
    assert project.oak.show("p-move").status == "done"
    assert project.run("help", "tag").out == project.run("tag", "--help").out


def test_paths_are_read_from_the_current_folder(project):
    project.commit("Code", {"src/pay/round.py": "CENTS = 100\n"})
    saved = project.oak.remember(TOPICS[0], files="src/pay/round.py")
    project.oak.remember(TOPICS[1], files="README.md")
    below = Project(project.root / "src" / "pay")
    for spelling in ("round.py", ".", "../pay", "src/pay/round.py", below.root / "round.py"):
        assert ids(below.json("memories", "--file", spelling)) == [saved.id]
    assert below.json("show", f"../../{saved.path}")["id"] == saved.id


def test_oaks_spellings(project):
    id = project.run("ci", "remember", TOPICS[0], "-t", "decision", "-c", "billing").json["id"]
    assert id in ids(project.run("ci", "search", "billing rounding", "-n", "3", "-w").json)
    assert TOPICS[0] in project.run("ci", "memories", "--type", "decision", "-x").out
    project.run("ci", "resolve", id, "-r", "Done", "-s", "s-9", "-f", "json")
    assert (
        project.run("ci", "memories", "--status", "resolved", "--format=json").json["results"][0]["resolved"][
            "session"
        ]
        == "s-9"
    )


def test_secrets_reach_no_file_name_message_or_journal(project):
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    ran = project.run(
        "remember",
        f"{secret} is the CI token",
        "--tag",
        secret,
        "-c",
        secret,
        "--rationale",
        secret,
        "--json",
    )
    assert "Masked" in ran.err
    project.run("edit", ran.json["id"], "--title", f"Use {secret}", "--reason", secret)
    project.oak.rewrite(ran.json["id"], project.read(ran.json["path"]) + f"\nAgain {secret}\n")
    project.run("resolve", ran.json["id"], "--reason", secret)
    assert secret[4:20].lower() not in project.git("log", "-p").lower()
    assert not [
        path for path in project.root.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()
    ]


def test_every_command_has_json_and_an_example(project):
    from typer.main import get_command

    from oakgit.cli.root import app

    root = get_command(app)
    pending = [(name, root.get_command(None, name)) for name in root.list_commands(None)]
    while pending:
        name, command = pending.pop()
        if inner := getattr(command, "commands", None):
            pending += [(f"{name} {word}", sub) for word, sub in inner.items()]
        elif not command.hidden:
            assert "Example" in (command.epilog or ""), name
            takes_json = any("--json" in option.opts for option in command.params)
            assert takes_json or name == "hook", name  # a hook answers in its agent's protocol


@pytest.mark.parametrize("command", ["remember", "learnings", "backlog approve", "sessions link"])
def test_help_shows_no_python_types(project, command):
    shown = project.run(*command.split(), "--help").out
    assert not any(kind in shown for kind in ("<str>", "<list", "<int", "<float", "...}..."))


def test_a_search_loads_no_heavy_library(project):
    project.run("init")
    project.oak.remember(TOPICS[0])
    imported = project.spawn("search", "billing", env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in imported.splitlines()}
    assert "tantivy" in loaded
    assert not loaded & {"pygit2", "ruamel", "mcp", "rich", "huggingface_hub", "pydantic", "typer"}


@pytest.mark.parametrize(
    "options",
    ["", "--json", "-n 1", "--limit 0", "-t gotcha --json", "--type nonsense", "-n 2 -n 1", "-n x", "-n -1"],
)
def test_a_plain_search_answers_as_typer_would(project, options):
    for topic in TOPICS[:3]:
        project.oak.remember(topic, type="gotcha")
    plain = project.run("search", "billing", *options.split(), "invoices", code=None)
    assert plain.out or plain.err
    assert plain == project.run("search", "billing", *options.split(), "--", "invoices", code=None)


def test_doctor_says_how_to_mend(project):
    assert project.json("doctor")["ok"]
    project.write("oak/memories/bad.md", "---\ntags: [\n---\n")
    project.write(".git/index.lock", "")
    said = project.run("doctor", code=1).out
    assert "oak/memories/bad.md:2" in said and "index.lock" in said


def test_a_revision_has_the_reading_methods_and_refuses_a_write(project):
    first = project.oak.remember(TOPICS[0])
    project.oak.remember(TOPICS[1])
    then = project.oak.at("HEAD~1")
    assert [each.id for each in then.memories().results] == [first.id]
    assert [each.id for each in then.search(TOPICS[1]).results] == [first.id]
    with pytest.raises(OakError, match="read-only"):
        then.resolve(first.id)


def test_an_option_that_would_be_ignored_is_refused(project):
    id = project.oak.remember("I prefer small commits", personal=True).id
    for option in (("--importance", "9"), ("--type", "gotcha"), ("--supersedes", id)):
        assert "takes the memory as it is" in project.run("remember", "--from", id, *option, code=2).err
    assert project.oak.memories().total == 0

    project.run("merge", "--install", "--dry-run", code=2)
    assert project.git("config", "merge.oak.driver", check=False) == ""


def test_a_backlog_that_is_cut_short_says_so(project):
    for text in ("Replace the CSV writer", "Mask the logs"):
        project.oak.add_item(text)
    assert "1 of 2; -n shows more" in project.run("backlog", "-n", "1").err
