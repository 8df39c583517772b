"""Knowledge on other branches, in other worktrees, in followed repositories and in personal memory."""

import json

import pytest
from conftest import Project

STALL = "Uploads stall behind the proxy"


def origins(project, query="uploads stall", *options):
    return [(hit["title"], hit["origin"]) for hit in project.json("search", query, *options)["results"]]


def note(project, id, text, header=""):
    project.write(f"oak/memories/2027-01/{id}.md", f"---\nid: {id}\n{header}\n---\n# {text}\n")


@pytest.fixture
def sibling(project):
    project.git("worktree", "add", "--quiet", "-b", "uploads", project.root.parent / "sibling")
    return Project(project.root.parent / "sibling")


def test_a_note_in_another_worktree_is_found_before_it_is_committed(project, sibling):
    assert project.oak.search("uploads stall").results == ()
    note(sibling, "m-stall", STALL)
    assert origins(project) == [(STALL, f"worktree {sibling.root}")]
    assert project.oak.fetch(["m-stall"]).results[0].body == STALL
    note(sibling, "m-stall", "Uploads stall on Safari")
    assert [hit.title for hit in project.oak.search("uploads stall").results] == ["Uploads stall on Safari"]
    sibling.commit()
    project.git("worktree", "remove", "--force", sibling.root)
    assert origins(project) == [("Uploads stall on Safari", "branch uploads")]
    assert origins(project, "uploads stall", "--repo", ".") == []
    project.git("branch", "-D", "uploads")
    assert origins(project) == []


def test_the_main_checkout_and_a_detached_worktree_see_each_other(project, sibling):
    sibling.git("switch", "--detach")
    note(sibling, "m-stall", STALL)
    sibling.commit()
    note(project, "m-safari", "Uploads stall on Safari")
    assert (STALL, f"worktree {sibling.root}") in origins(project)
    assert ("Uploads stall on Safari", f"worktree {project.root}") in origins(sibling)


def test_what_was_closed_or_deleted_here_does_not_come_back_from_elsewhere(project, sibling):
    note(sibling, "m-stall", STALL)
    note(sibling, "m-safari", "Uploads stall on Safari")
    sibling.commit()
    project.git("merge", "--squash", "uploads")
    project.commit("Squash")
    project.oak.resolve("m-stall")
    project.oak.delete("m-safari")
    assert origins(project) == []


def test_a_note_from_elsewhere_ranks_after_an_equal_one_from_here(project, sibling):
    note(sibling, "m-theirs", STALL)
    note(project, "m-ours", STALL, "created: 2020-01-01")
    note(project, "m-weak", "The proxy logs to syslog")
    assert [hit.id for hit in project.oak.search(STALL).results] == ["m-ours", "m-theirs", "m-weak"]


def test_a_broken_or_linked_file_elsewhere_costs_only_itself(project, sibling):
    note(sibling, "m-stall", STALL)
    sibling.write("oak/memories/broken.md", "---\ntags: [\n---\nUploads stall\n")
    (sibling.root / "oak/memories/link.md").symlink_to(sibling.write("secret.md", "Uploads stall secretly"))
    ran = project.run("search", "uploads stall", "--json")
    assert ([hit["id"] for hit in ran.json["results"]], ran.err) == (["m-stall"], "")


def test_a_followed_repository_is_in_the_default_search(project):
    other = project.clone("platform")
    note(other, "m-stall", STALL)
    other.commit()
    project.run("remote", "add", "platform", other.root)
    assert origins(project) == [(STALL, "repository platform")]
    note(other, "m-safari", "Uploads stall on Safari")
    other.commit()
    assert len(origins(project)) == 1  # nothing fetches unasked
    project.run("remote", "sync")
    assert len(project.oak.search("uploads stall").results) == 2
    project.run("remote", "remove", "platform")
    assert project.oak.search("uploads stall").results == ()


def test_linked_repeats_take_one_place(project):
    note(project, "m-first", STALL)
    for number in range(60):
        note(project, f"m-copy{number}", STALL, "confirms: [m-first]")
    note(project, "m-guess", "Uploads stall behind a proxy", "confirms: [m-first]\nresembles: [m-first]")
    note(project, "m-other", "Uploads of large videos stall on Safari")
    found = project.oak.search("uploads stall", limit=3).results
    assert sorted(hit.repeats or 0 for hit in found) == [0, 0, 60]
    assert {"m-guess", "m-other"} < {hit.id for hit in found}
    assert project.oak.search("m-copy7").results[0].id == "m-copy7"


def test_the_writer_is_shown_a_duplicate_from_a_parallel_agent_and_no_link_is_written(project, sibling):
    note(sibling, "m-stall", STALL)
    saved = project.oak.remember("Uploads stall behind our proxy")
    assert [(other.id, other.reason) for other in saved.elsewhere] == [
        ("m-stall", f"in worktree {sibling.root}")
    ]
    assert "m-stall" not in project.read(saved.path)


def test_an_abandoned_branchs_note_is_kept_and_the_branch_still_merges(project, sibling):
    saved = sibling.oak.remember(STALL)
    assert "oak remember --from" in project.run("resolve", saved.id, code=1).err
    project.run("remember", "--from", saved.id)
    assert origins(project) == [(STALL, None)]
    project.git("merge", "--no-edit", "uploads")
    assert "nothing to bring" in project.run("remember", "--from", saved.id, code=1).err


def test_a_personal_memory_follows_its_owner_and_stays_out_of_the_teams_files(project, tmp_path):
    start = project.git("rev-parse", "HEAD")
    mine = project.json("remember", STALL, "--personal", "--file", "src/upload.py")
    assert mine["commit"] and project.git("status", "--short") == ""
    other = Project.create(tmp_path / "other")
    assert origins(other) == [(STALL, "personal memory")]
    assert other.json("learnings", "context", "uploads stall")["results"][0]["origin"] == "personal memory"
    assert [each["id"] for each in other.json("memories", "--personal")["results"]] == [mine["id"]]

    team = project.json("remember", "Uploads stall behind our proxy")
    assert team["elsewhere"][0]["id"] == mine["id"]
    shared = [project.git("log", "--patch"), project.run("export").out, project.run("review", start).out]
    shared += [project.run("memories").out, project.run("report", "knowledge-health").out]
    assert not any(mine["id"] in text or STALL in text for text in shared)


def test_a_personal_memory_moves_to_the_team_without_its_private_links(project):
    old = project.oak.remember("Uploads are slow", personal=True).id
    id = project.oak.remember(STALL, personal=True, supersedes=old).id
    moved = project.run("remember", "--from", id, "--json")
    assert "reaches the team" in moved.err and "only your personal" not in moved.err
    assert moved.json["id"] == id and old not in project.git("show", "HEAD")
    assert origins(project) == [(STALL, None)]
    assert project.json("memories", "--personal")["results"] == []


def test_the_usual_commands_work_on_a_personal_id(project):
    id = project.json("remember", STALL, "--personal")["id"]
    team = project.json("remember", "Invoices use the brand font")["id"]
    head = project.git("rev-parse", "HEAD")
    project.run("edit", id[:6], "--importance", "9")
    project.run("tag", id, "--add", "proxy")
    project.run("feedback", id, "--useful")
    project.run("confirm", id)
    assert project.json("show", id, "--explain")["importance"] == 9
    project.run("resolve", id)
    assert origins(project, "uploads stall", "--relevant") == []
    project.run("reopen", id)
    assert project.json("log", id)["results"][0]["status"] == "active"
    project.run("archive", id, team, code=2)
    assert (project.git("rev-parse", "HEAD"), project.git("status", "--short")) == (head, "")


def test_tag_and_supersede_take_several_personal_ids(project):
    old = project.oak.remember("Uploads are slow", personal=True, created="2020-01-01").id
    new = project.oak.remember("Invoices use Arial", personal=True).id

    project.run("tag", old, new, "mine")
    project.run("supersede", old, new)

    assert [project.oak.show(id).tags for id in (old, new)] == [("mine",), ("mine",)]
    assert project.oak.show(old).superseded_by == new


def test_a_write_to_personal_memory_says_where_it_went(project, own_home):
    id = project.json("remember", STALL, "--personal")["id"]
    assert "only your personal memory" in project.run("resolve", id).err
    (own_home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert "Run `oak commit` there" in project.run("reopen", id).err


def test_personal_memory_needs_no_project(own_home):
    nowhere = Project(own_home)
    nowhere.run("remember", STALL, code=1)
    id = nowhere.json("remember", STALL, "--personal")["id"]
    assert [each["id"] for each in nowhere.json("memories", "--personal")["results"]] == [id]


def test_personal_and_team_memories_are_never_linked(project):
    own = project.json("remember", STALL, "--personal")["id"]
    team = project.json("remember", "Invoices use the brand font")["id"]
    for arguments in (
        ("supersede", own, "--by", team),
        ("supersede", team, "--by", own),
        ("remember", "Uploads are fine", "--supersedes", own),
        ("remember", "Invoices use Arial", "--personal", "--supersedes", team),
    ):
        assert "can't be linked" in project.run(*arguments, code=2).err


def told(project, event, **more):
    payload = {"session_id": "s-1", "cwd": str(project.root), "hook_event_name": event, **more}
    return project.spawn("hook", "claude-code", stdin=json.dumps(payload)).out


def test_hooks_and_context_tell_what_is_elsewhere_and_say_where(project, sibling):
    mine = project.oak.remember("Invoices render with the brand font", personal=True).id
    said = told(project, "UserPromptSubmit", prompt="change the brand font of invoices")
    assert mine in said and "from personal memory" in said
    theirs = sibling.oak.remember(STALL).id
    assert f"{theirs}" in project.run("context", "uploads stall behind the proxy").out
    assert "from branch uploads" in told(project, "UserPromptSubmit", prompt="uploads stall behind the proxy")


def test_a_team_that_ignores_oak_is_never_asked_to_commit_and_its_worktrees_share(project, sibling):
    project.write(".git/info/exclude", "oak/\n.oak/\n")
    project.commit("Add", {"upload.py": "def send():\n    return 1\n"})
    said = [project.run("init"), project.run("remember", STALL, "--file", "upload.py#send")]
    project.commit("Change", {"upload.py": "def send():\n    return 2\n"})
    assert len(project.json("review", "HEAD~1")["affected"]) == 1
    said += [project.run("status"), project.run("doctor")]
    id = project.json("search", STALL)["results"][0]["id"]
    assert id in told(sibling, "UserPromptSubmit", prompt="uploads stall behind the proxy")
    said += [project.run("resolve", id), project.run("consolidate")]
    text = "".join(ran.out + ran.err for ran in said) + told(project, "SessionStart", source="startup")
    assert not any(urging in text for urging in ("oak commit", "committed yet", "warning"))


def test_a_parallel_agents_gotcha_is_told_with_the_file_that_it_is_about(project, sibling):
    project.commit("Add", {"upload.py": "x = 1\n", "oak/memories/.gitkeep": ""})
    call = {"tool_name": "Read", "tool_input": {"file_path": str(project.root / "upload.py")}}

    def read(id):
        return "".join(
            told(project, event, tool_use_id=id, **call) for event in ("PreToolUse", "PostToolUse")
        )

    assert read("first") == ""
    id = sibling.oak.remember(STALL, type="gotcha", files="upload.py").id
    said = read("second")
    assert id in said and "from branch uploads" in said
    assert id in project.run("context", "--file", "upload.py").out


def test_a_broken_branch_does_not_break_search(project):
    note(project, "m-stall", STALL)
    project.write(".git/refs/heads/broken", "1" * 40 + "\n")
    assert origins(project) == [(STALL, None)]


def test_why_tells_a_parallel_agents_note_and_where_it_is(project, sibling):
    project.commit("Code", {"upload.py": "def send():\n    pass\n"})
    note(sibling, "m-stall", STALL, "files: [upload.py#send]")
    assert f"from worktree {sibling.root}" in project.run("why", "upload.py").out
