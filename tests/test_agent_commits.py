"""What an agent remembers travels in its own commits, and HEAD stays where the agent left it."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml
from agent_payloads import ClaudeCode
from conftest import Project
from test_mcp import story

from oakgit.hooks.hook import respond

FACTS = ["Billing rounds half up", "Avatars live in S3", "Webhooks arrive out of order"]


class Agent:
    """Calls oak's tools over MCP, and runs shell commands between its hooks."""

    def __init__(self, project):
        self.project, self.payloads = project, ClaudeCode(project.root)

    def call(self, tool, **arguments):
        replies = []

        @story(self.project)
        async def _(client):
            replies.append(await client.call_tool(tool, arguments))

        assert not replies[0].is_error, replies[0].content
        return replies[0].structured_content | {"text": replies[0].content[0].text}

    def remember(self, fact=FACTS[0], **arguments):
        return self.call("oak_remember", observation=fact, **arguments)

    def hear(self, payload):
        return self.payloads.context(respond("claude-code", payload) or {})

    def shell(self, line, code=0):
        before, after = self.payloads.call("Bash", {"command": line}, {"stdout": ""})
        self.hear(before)
        done = subprocess.run(line, shell=True, cwd=self.project.root, capture_output=True, text=True)
        assert done.returncode == code, done
        return self.hear(after)


@pytest.fixture
def agent(project):
    return Agent(project)


@pytest.fixture
def origin(project, tmp_path):
    remote = Project.create(tmp_path / "origin", "--bare")
    project.git("remote", "add", "origin", remote.root)
    project.git("push", "--quiet", "--set-upstream", "origin", "main")
    return remote


def in_head(project):
    return project.git("show", "--format=", "--name-only").split()


def subjects(project):
    return project.git("log", "--format=%s").splitlines()


def test_a_new_memory_and_a_correction_leave_head_alone(project, agent):
    old = project.oak.remember(FACTS[1])
    head = project.git("rev-parse", "HEAD")
    saved = agent.remember()
    corrected = agent.call("oak_update_memory", id=old.id, observation="Avatars live in the S3 bucket")
    assert saved["commit"] is corrected["commit"] is None and "next commit" in saved["text"]
    assert project.git("rev-parse", "HEAD") == head and project.git("diff", "--cached") == ""
    assert agent.call("oak_search", query="billing rounds")["results"][0]["id"] == saved["id"]
    assert [write.id for write in project.oak.status().waiting] == [saved["id"], old.id]
    assert "Not committed yet: 2 changes" in agent.hear(*agent.payloads.start())

    # Nor does the commit of a later write take them.
    other = project.oak.remember(FACTS[2])
    assert in_head(project) == [other.path] and len(project.oak.status().waiting) == 2


def test_a_transition_commits_only_its_records_and_says_so(project, agent):
    old, bystander = agent.remember(), agent.remember(FACTS[1])
    new = agent.remember("Billing uses banker's rounding", supersedes=[old["id"]])
    assert sorted(in_head(project)) == sorted([old["path"], new["path"]])
    assert f"HEAD is now oak's commit {new['commit'][:7]}" in new["text"]
    assert project.git("status", "--porcelain") == f"?? {bystander['path']}"


def test_commit_always_commits_at_once(project, agent):
    project.commit("Settings", {".oak/config.yaml": "commit: always\n"})
    assert agent.remember()["commit"] == project.git("rev-parse", "HEAD")


@pytest.mark.parametrize(
    "line",
    [
        "git add README.md && git commit -m Fix",
        "git commit -am Fix 2>&1 | tail -3",
        "git switch -c fix && git add README.md\n# don't push\nA=1 git -c gc.auto=0 commit -m Fix",
        "git commit -a -m \"$(cat <<'EOF'\nFix\n\nIt's done; git push\nEOF\n)\"",
        "(cd oak && git -C .. commit -am Fix)",
        "bash -c 'git commit -am Fix'",
    ],
)
def test_what_waits_rides_in_the_agents_commit(project, agent, line):
    old = project.oak.remember(FACTS[1])
    saved = agent.remember()
    agent.call("oak_update_memory", id=old.id, importance=9)
    project.write("README.md", "Fixed")
    agent.shell(line)
    assert sorted(in_head(project)) == sorted(["README.md", saved["path"], old.path])
    assert subjects(project)[0] == "Fix" and project.git("status", "--porcelain") == ""
    assert project.oak.status().waiting == ()
    project.oak.resolve(saved["id"])
    assert "remember" not in project.git("log", "-1", "--format=%B")


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("echo 'git commit' && git log --grep commit", 0),
        ("git commit -m ''", 1),
        ("git commit -m Fix README.md", 0),
        ("git stash && git stash pop && git commit -am Fix", 0),
    ],
)
def test_what_no_commit_takes_is_not_left_staged(project, agent, line, code):
    agent.remember()
    project.write("README.md", "Fixed")
    agent.shell(line, code)
    assert project.git("status", "--porcelain", "oak") == "?? oak/"


def test_a_persons_unfinished_edit_does_not_ride(project, agent):
    old = project.oak.remember(FACTS[1])
    project.write(old.path, project.read(old.path) + "\nHalf a thought\n")
    agent.call("oak_update_memory", id=old.id, importance=9)
    agent.shell("git commit --allow-empty -m Fix")
    assert in_head(project) == []


@pytest.mark.parametrize(
    "line", ["git push", "git status && git push -u origin HEAD", "git push origin main"]
)
def test_what_is_left_is_one_commit_before_a_push(project, agent, origin, line):
    saved = [agent.remember(fact)["path"] for fact in FACTS]
    assert "HEAD is now oak's commit" in agent.shell(line)
    assert sorted(origin.git("show", "--format=", "--name-only", "main").split()) == sorted(saved)


def test_what_is_left_is_committed_before_a_pull_request(project, agent):
    saved = agent.remember()
    agent.hear(agent.payloads.call("Bash", {"command": "gh pr create --fill"}, {})[0])
    assert in_head(project) == [saved["path"]]


@pytest.mark.parametrize(
    "line", ["git push origin other", "git push --dry-run", "git push --tags", "git reset HEAD && git push"]
)
def test_oak_makes_no_commit_where_it_would_be_in_the_way(project, agent, origin, line):
    project.git("branch", "other")
    agent.remember()
    agent.shell(line)
    assert subjects(project) == ["Start"]


@pytest.mark.parametrize(
    "lines",
    [
        ["git add -A", "git reset --hard"],
        ["git reset --hard && git clean -fd"],
        ["git commit -am Attempt", "git reset --hard HEAD~"],
        ["git add -A && git checkout -f"],
        ["git add -A", "git restore --staged --worktree ."],
        ["git stash -u", "git stash drop"],
    ],
)
def test_a_new_memory_outlives_a_dead_end(project, agent, lines):
    unwanted, saved = agent.remember(FACTS[1]), agent.remember()
    (project.root / unwanted["path"]).unlink()
    project.write("README.md", "An attempt")
    said = [agent.shell(line) for line in lines]
    assert f"oak put back {saved['path']}," in said[-1]
    assert project.git("status", "--porcelain", "-uall") == f"?? {saved['path']}"
    agent.shell("git commit -m Next")
    assert in_head(project) == [saved["path"]] and subjects(project) == ["Next", "Start"]


def test_an_agent_is_told_of_a_memory_that_went_with_a_deleted_branch(project, agent):
    agent.shell("git switch -c attempt")
    saved = agent.remember()
    agent.shell("git commit -m Attempt")
    assert "dropped 1 change" in agent.shell("git switch main && git branch -D attempt")
    assert project.git("status", "--porcelain") == "" and agent.shell("git switch main") == ""
    project.run("restore")
    assert in_head(project) == [saved["path"]]


def test_a_new_memory_outlives_a_reset_with_no_hooks(project, agent):
    saved = agent.remember()
    project.git("reset", "--hard")
    assert project.oak.show(saved["id"]).title == FACTS[0]


@pytest.mark.parametrize("how", [[], ["--all"], ["README.md"]])
def test_a_git_hook_stages_it_for_a_persons_commit(project, agent, how):
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nexec oak commit --stage\n").chmod(0o755)
    saved = agent.remember()
    project.write("README.md", "Fixed")
    project.git("add", "README.md")
    project.git("commit", "-m", "Fix", *how)
    only_readme = how == ["README.md"]
    assert (saved["path"] in in_head(project)) != only_readme
    assert project.git("status", "--porcelain") == ("?? oak/" if only_readme else "")


def use_pre_commit(project, *later):
    """The real pre-commit, with the hooks that oak ships and then `later` commands."""
    shipped = yaml.safe_load((Path(__file__).parents[1] / ".pre-commit-hooks.yaml").read_text())
    hooks = [*reversed(shipped), *({"id": "own", "name": "own", "entry": each} for each in later)]
    hooks = [hook | {"language": "system", "always_run": True, "pass_filenames": False} for hook in hooks]
    config = {"repos": [{"repo": "local", "hooks": hooks}]}
    project.commit("Hooks", {".pre-commit-config.yaml": json.dumps(config), "naïve notes.txt": "Old\n"})
    subprocess.run(["pre-commit", "install"], cwd=project.root, check=True)


@pytest.mark.parametrize("unstaged", ["", "diff --git a/x b/x\n", "\0binary", "Trailing \n"])
def test_a_correction_rides_in_a_persons_commit_under_pre_commit(project, agent, unstaged):
    project.git("config", "apply.whitespace", "error")
    saved = project.oak.remember(FACTS[0])
    use_pre_commit(project)
    agent.call("oak_update_memory", id=saved.id, importance=9)
    new = agent.remember(FACTS[1])
    project.write("naïve notes.txt", f"Old\n{unstaged}")
    project.write("README.md", "Fixed")
    project.git("add", "README.md")
    project.git("commit", "-m", "Fix")
    assert project.git("show", "--format=", "--name-only").split() == sorted(
        ["README.md", saved.path, new["path"]]
    )
    assert "importance: 9" in project.git("show", f"HEAD:{saved.path}")
    assert project.read("naïve notes.txt") == f"Old\n{unstaged}"
    assert project.git("status", "--porcelain", "oak") == ""
    assert project.oak.status().waiting == project.oak.status().lost == ()


@pytest.mark.parametrize("later", ["false", "sh -c 'sed -i s/Old/New/ na*.txt'"])
def test_nothing_is_lost_when_a_later_hook_fails_the_commit(project, agent, later):
    saved = project.oak.remember(FACTS[0])
    use_pre_commit(project, later)
    agent.call("oak_update_memory", id=saved.id, importance=9)
    project.write("naïve notes.txt", "Mine\n")
    project.git("commit", "--allow-empty", "-m", "Fix", check=False)
    assert subjects(project)[0] == "Hooks"
    assert (project.oak.show(saved.id).importance, project.read("naïve notes.txt")) == (9, "Mine\n")


def test_a_correction_with_an_unfinished_hand_edit_stays_unstaged_under_pre_commit(project, agent):
    saved = project.oak.remember(FACTS[0])
    use_pre_commit(project)
    agent.call("oak_update_memory", id=saved.id, importance=9)
    project.write(saved.path, mine := project.read(saved.path) + "\nHalf a thought\n")
    project.git("commit", "--allow-empty", "-m", "Fix")
    assert (project.git("status", "--porcelain"), project.read(saved.path)) == (f" M {saved.path}", mine)


def test_a_correction_that_a_hook_runner_hides_is_named_and_kept(project, agent):
    saved = project.oak.remember(FACTS[0])
    agent.call("oak_update_memory", id=saved.id, importance=9)
    # What other hook runners do around their hooks.
    hook = "git diff >.git/hidden; git checkout -q -- .; oak commit --stage >.git/said; git apply .git/hidden"
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\n{hook}\n").chmod(0o755)
    project.git("commit", "--allow-empty", "-m", "Fix")
    assert saved.id in project.read(".git/said") and "Run `oak commit` afterwards" in project.read(
        ".git/said"
    )
    project.run("commit")
    assert "importance: 9" in project.git("show", f"HEAD:{saved.path}")


def test_code_amended_into_oaks_commit_is_named_and_separated(project, origin):
    saved = project.oak.remember(FACTS[0])
    project.write("README.md", "Fixed")
    project.git("commit", "--all", "--amend", "--no-edit")
    mixed = project.git("rev-parse", "HEAD")
    project.commit("Later", {"later.txt": "later"})
    project.write("staged.txt", "staged")
    project.git("add", "staged.txt")
    assert f"{mixed[:7]}  oak: remember" in project.run("status").out

    project.run("commit", "--split")
    changed = [project.git("show", "--format=", "--name-only", f"HEAD~{n}") for n in range(3)]
    assert changed == ["later.txt", "README.md", saved.path]
    assert subjects(project) == ["Later", "Change README.md", f'oak: remember "{FACTS[0]}"', "Start"]
    assert project.git("status", "--porcelain") == "A  staged.txt"
    status = json.loads(project.run("status", "--json").out)
    assert status["amended"] == status["lost"] == status["waiting"] == []


def test_an_amend_that_replaces_oaks_message_is_named_and_both_messages_are_kept(project):
    saved = project.oak.remember(FACTS[0])
    project.git("commit", "--amend", "-m", "Only reworded")
    assert project.oak.status().amended == ()
    project.write("README.md", "Fixed")
    project.git("commit", "--all", "--amend", "-m", "Fix the title\n\nIt was wrong.")
    assert [each.paths for each in project.oak.status().amended] == [("README.md",)]

    project.run("commit", "--split")
    assert project.git("log", "-1", "--format=%B") == "Fix the title\n\nIt was wrong."
    assert in_head(project) == ["README.md"] and project.oak.status().amended == ()
    assert f"Oak-Id: {saved.id}" in project.git("show", "--no-patch", "HEAD~")


def test_amending_ones_own_commit_that_carries_a_memory_is_not_named(project, agent):
    agent.remember()
    agent.shell("git commit -m Fix")
    project.write("README.md", "Fixed")
    assert agent.shell("git commit --all --amend -m Fixed") == ""


def test_an_agent_that_amends_oaks_commit_is_told(project, agent):
    agent.call("oak_resolve_memory", id=agent.remember()["id"])
    project.write("README.md", "Fixed")
    assert "oak commit --split" in agent.shell("git commit --all --amend --no-edit")


def test_a_pushed_commit_is_not_rewritten(project, origin):
    project.oak.remember(FACTS[0])
    project.write("README.md", "Fixed")
    project.git("commit", "--all", "--amend", "--no-edit")
    project.git("push")
    assert project.oak.status().amended == () and project.oak.commit(split=True).commit is None
