"""A reviewer reads what a branch does to the team's knowledge, and CI checks it."""

import os
import subprocess

import pytest
import yaml
from markdown_it import MarkdownIt

CODE = """def refresh(user):
    token = load(user)
    return renew(token)


def logout(user):
    drop(user)
"""
SECRET = "ghp_" + "Zq8Lm3Xv9Tb2Nc7Kd4Wf6Hs1Jr5Py0Ua8Ge3"


def ids(items):
    return [item["id"] for item in items]


@pytest.fixture
def gotcha(project):
    """A memory on main about `refresh`, with a feature branch checked out."""
    project.commit("Add auth", {"auth.py": CODE})
    saved = project.oak.remember("Two tabs race to renew a token", type="gotcha", files="auth.py#refresh")
    project.git("switch", "-c", "feature")
    return saved


def test_a_change_to_anchored_code_is_annotated_on_its_line(project, gotcha):
    whole = project.oak.remember("We sign in with cookies", type="decision", files="auth.py")
    project.git("branch", "--force", "main")
    project.commit("Retry", {"auth.py": CODE.replace("renew(token)", "renew(token, 3)")})
    project.git("switch", "main")
    found = project.json("review", "main...feature")
    assert (ids(found["affected"]), found["added"], found["changed"]) == ([gotcha.id, whole.id], [], [])
    notes = project.run("review", "main...feature", "--format", "github").out.splitlines()
    assert notes[0].startswith("::warning file=auth.py,line=3,title=oak gotcha::Two tabs race")
    assert len(notes) == 2


def test_it_is_quiet_about_a_neighbour_and_a_comment(project, gotcha):
    project.commit(
        "Tidy", {"auth.py": CODE.replace("drop", "forget").replace("load(user)", "load(user)  # slow")}
    )
    for form in ("text", "markdown", "github"):
        assert project.run("review", "main", "--format", form).out == ""


@pytest.mark.parametrize(
    ("call", "expected"), [("renew(token)", []), ("renew(token, 3)", [("tokens.py", False)])]
)
def test_a_function_that_moves_to_another_file_is_not_removed(project, gotcha, call, expected):
    refresh, logout = CODE.split("\n\n\n")
    project.commit("Split", {"auth.py": logout, "tokens.py": refresh.replace("renew(token)", call) + "\n"})
    affected = project.json("review", "main")["affected"]
    assert [(each["file"], each["gone"]) for each in affected if each.get("anchor")] == expected


def test_a_memory_without_anchors_is_listed_with_the_name_that_the_change_takes_out(project):
    project.commit("Add", {"sync.py": "token = getenv('SYNC_TOKEN_PATH')\n"})
    project.oak.remember("Deploys read SYNC_TOKEN_PATH, even in a dry run")
    project.git("switch", "-c", "feature")
    project.commit("Use the keyring", {"sync.py": "token = keyring()\n"})
    assert "this changes sync.py, which loses SYNC_TOKEN_PATH" in project.run("review", "main").out


def test_an_anchor_follows_a_file_that_was_renamed_earlier(project, gotcha):
    project.git("mv", "auth.py", "login.py")
    base = project.commit("Rename")
    assert project.json("review", "main")["affected"] == []
    project.commit("Retry", {"login.py": CODE.replace("renew(token)", "renew(token, 3)")})
    assert ids(project.json("review", base)["affected"]) == [gotcha.id]


def test_each_change_says_who_and_why(project):
    texts = (
        "Exports skip drafts",
        "Queues drain nightly",
        "Logos are vectors",
        "Carts expire weekly",
        "Maps load late",
    )
    resolved, replaced, deleted, edited, fixed = (project.oak.remember(text).id for text in texts)
    project.git("switch", "-c", "feature")
    project.oak.resolve(resolved, reason="Drafts are included", session="s-1")
    new = project.oak.remember("Workers stream continuously", supersedes=replaced).id
    project.oak.delete(deleted, reason="Never true")
    project.oak.tag(edited, add="carts")
    project.commit(f"Preload maps\n\nOak-Resolves: {fixed}")
    found = project.json("review", "main")
    assert ids(found["added"]) == [new]
    assert {each["id"]: (each["action"], each["reason"], each["by"]) for each in found["changed"]} == {
        resolved: ("resolved", "Drafts are included", "Ada Example"),
        replaced: ("superseded", None, "Ada Example"),
        deleted: ("deleted", "Never true", "Ada Example"),
        edited: ("edited", None, "Ada Example"),
        fixed: ("resolved", "Preload maps", "Ada Example"),
    }
    text = project.run("review").out
    assert "session s-1" in text and f"replaced by {new}" in text and "changes tags" in text


def test_a_branch_meets_what_main_learned_meanwhile(project, gotcha):
    clash = project.oak.remember("The upload timeout is 45 seconds").id
    repeat = project.oak.remember("Two tabs race to renew a token").id
    project.git("switch", "main")
    meanwhile = project.oak.remember("The upload timeout is 30 seconds").id
    found = project.json("review", "main...feature")
    assert {(each["id"], each["kind"], each["other"]) for each in found["warnings"]} == {
        (clash, "contradicts", meanwhile),
        (repeat, "repeats", gotcha.id),
    }
    assert found["changed"] == []


def test_secrets_and_hidden_text_are_flagged_and_never_repeated(project, gotcha):
    project.commit("Note", {"oak/memories/a.md": f"# Use {SECRET}\n\nFine\U000e0041\n\n👩‍💻 ❤️ 1️⃣ می‌خواهم\n"})
    found = project.json("review", "main")
    assert [(each["kind"], each["line"]) for each in found["warnings"]] == [("secret", 1), ("invisible", 3)]
    for form in ("text", "json", "markdown", "github"):
        assert SECRET not in project.run("review", "main", "--format", form).out


def test_a_comment_is_bounded_and_holds_only_words(project, gotcha):
    title = "@everyone see #1 <img src=x> [a](https://example.com) `b` www.example.com </details> " * 5
    project.commit("Notes", {f"oak/memories/{n}.md": f"# {title} {n}\n" for n in range(120)})
    comment = project.run("review", "main", "--format", "markdown").out
    page = MarkdownIt().render(comment)
    assert len(comment) < 65_536 and "more, which" in comment
    assert not any(mark in page for mark in ("<img", "<a ", "</details", "@everyone", "#1 ", "<code>b"))


def test_a_shallow_clone_is_told_what_to_do(project, gotcha):
    project.commit("More")
    clone = project.clone("shallow", "--depth=1", "--no-single-branch")
    assert "--unshallow" in clone.run("review", "origin/main", code=1).err


def memory(project, name, header, text="A note"):
    return project.write(f"oak/memories/{name}.md", f"---\n{header}\n---\n# {text}\n")


def test_check_names_the_path_and_line_of_each_problem(project):
    memory(project, "broken", "id: m-broken\ntags: [a")
    memory(project, "conflict", "id: m-c\n<<<<<<< ours\nstatus: active\n=======\n>>>>>>> theirs")
    memory(project, "key", "type: gotcha\ntype: decision")
    memory(project, "value", "id: m-v\nstatus: resolvd\nconfirms: [m-broken]")
    memory(project, "value-copy", "type: gotcha\nid: m-v")
    memory(project, "dangling", "id: m-d\nconfirms: [m-nowhere]")
    memory(project, "one", "id: m-1\nsupersedes: [m-2]")
    memory(project, "two", "id: m-2\nsupersedes: [m-1]")
    memory(project, "secret", "id: m-s", SECRET)
    problems = {each["path"][13:-3]: each for each in project.json("check", code=1)["problems"]}
    assert problems.pop("broken")["kind"] == "broken"
    assert {name: (each["kind"], each["line"]) for name, each in problems.items()} == {
        "conflict": ("conflict", 3),
        "key": ("duplicate_key", 3),
        "value": ("broken", 3),
        "value-copy": ("duplicate_id", 3),
        "dangling": ("dangling", 3),
        "one": ("cycle", 3),
        "secret": ("secret", 4),
    }
    assert "did you mean 'resolved'" in problems["value"]["message"]


def test_dead_anchors_and_misspelt_keys_fail_only_when_strict(project, gotcha):
    assert project.json("check", "--strict")["ok"]
    project.commit("Rewrite", {"auth.py": "x = 1\n"})
    memory(project, "slip", "stauts: resolved\nrelated: [m-1]")
    assert [each["kind"] for each in project.json("check")["warnings"]] == ["dead_anchor", "unknown_key"]
    assert "auth.py#refresh is gone" in project.run("check", "--strict", code=1).out


def test_fix_mends_what_is_safe_and_leaves_the_rest(project, gotcha):
    gone = project.oak.remember("Logos are vectors").id
    project.oak.delete(gone)
    project.write("oak/memories/copy.md", project.read(gotcha.path))
    project.write("oak/memories/new.md", project.read(gotcha.path).replace("Two tabs race", "Nobody waits"))
    memory(project, "links", f"id: m-l\nconfirms: [{gone}, {gotcha.id[:8]}, m-elsewhere]")
    memory(
        project,
        "leak",
        f"id: m-leak\ntype: gotcha # keep\ntype: gotcha # keep\ncontext: {SECRET}",
        "Hid\u200bden",
    )
    project.commit("By hand")
    checked = project.json("check", "--fix", code=1)
    assert [each["other"] for each in checked["problems"]] == ["m-elsewhere"]
    assert checked["commit"] == project.git("rev-parse", "HEAD") and project.git("status", "--short") == ""
    assert project.oak.show(gotcha.id).path == gotcha.path
    assert not (project.root / "oak/memories/copy.md").exists()
    assert set(project.oak.show("m-l").confirms) == {gotcha.id, "m-elsewhere"}
    leak = project.oak.show("m-leak")
    assert (leak.title, leak.context) == ("Hidden", "[REDACTED]") and "# keep" in project.read(leak.path)


def test_the_commit_hook_checks_what_is_being_committed(project):
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nexec oak check --staged\n").chmod(0o755)
    good, bad, path = "# Fine\n", "---\nstatus: reslved\n---\n# Broken\n", "oak/memories/note.md"
    project.commit("Note", {path: good})
    project.write("oak/memories/draft.md", bad)
    project.write(path, bad)
    project.git("commit", "--allow-empty", "--message=Neither is staged")
    project.git("commit", "--all", "--message=Refused", check=False)
    project.git("add", path)
    project.write(path, good)
    project.git("commit", "--message=Refused", check=False)
    assert "Refused" not in project.git("log")


def test_enforcement_sees_what_commit_all_takes(project):
    project.commit("Enforce", {".oak/config.yaml": "enforcement: medium\n"})
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nexec oak check --staged\n").chmod(0o755)
    project.write("README.md", "Changed\n")
    project.git("commit", "--all", "--message=Refused", check=False)
    project.oak.remember("The readme has changed")
    project.git("commit", "--all", "--message=Recorded")
    assert "Refused" not in project.git("log")


def test_the_commit_hook_applies_enforcement(project):
    project.commit("Enforce", {".oak/config.yaml": "enforcement: medium\n"})
    project.write("auth.py", CODE)
    project.git("add", "auth.py")
    assert project.json("check")["ok"]
    assert "Enforcement is medium" in project.run("check", "--staged", code=1).out


def test_the_workflow_reads_only_and_never_installs_by_name(project):
    source = "git+https://example.com/acme/oakgit@0123abc"
    project.run("init", "--ci", "github", "--ci-source", source)
    workflow = yaml.safe_load(project.read(".github/workflows/oak.yml"))
    job = workflow["jobs"]["knowledge"]
    assert (workflow["permissions"], job["env"]["OAKGIT_SOURCE"]) == ({"contents": "read"}, source)
    assert any('"oakgit @ ${OAKGIT_SOURCE:?' in step.get("run", "") for step in job["steps"])
    for bad in ("oakgit", "git+https://ada:hunter2@example.com/oakgit"):
        project.run("init", "--ci", "gitlab", "--ci-source", bad, code=2)


def test_an_existing_gitlab_pipeline_is_left_alone(project):
    project.commit("CI", {".gitlab-ci.yml": "test:\n  script: [make]\n"})
    assert "include:" in project.run("init", "--ci", "gitlab").out
    assert project.read(".gitlab-ci.yml") == "test:\n  script: [make]\n"
    job = yaml.safe_load(project.read(".gitlab/oak.yml"))["oak"]
    assert "oak check" in job["script"]
    assert job["stage"] == ".post"  # GitLab starts no pipeline for such a job alone


@pytest.mark.parametrize("in_merge_request", [True, False])
def test_the_gitlab_job_reviews_a_branch_in_either_kind_of_pipeline(project, in_merge_request):
    project.run("init", "--ci", "gitlab")
    job = yaml.safe_load(project.read(".gitlab-ci.yml"))["oak"]
    assert job["rules"] == [{"if": "$CI_COMMIT_BRANCH"}]
    runner = project.clone("runner")
    variables = {"CI_DEFAULT_BRANCH": "main", "OAK_MODEL": "none"}
    if in_merge_request:
        variables["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = runner.git("rev-parse", "HEAD")
    runner.oak.remember("Two tabs race to refresh the token")
    runner.commit()
    runner.git("checkout", "--detach")

    script = "\n".join(job["script"][1:])
    subprocess.run(["sh", "-ec", script], cwd=runner.root, env=os.environ | variables, check=True)
    assert "Two tabs race" in runner.read("oak-review.md")


def test_a_fingerprint_is_not_a_secret(project):
    project.commit("Add auth", {"auth.py": CODE.replace("refresh", "refresh_token"), "api_secret": "x\n"})
    project.oak.remember("Two tabs race", files=["auth.py#refresh_token", "api_secret"])
    assert project.json("check", "--strict")["ok"]
