"""No command of oak's erases what a person wrote, or puts it in the wrong place."""

import contextlib

import pytest
from journals import Agent
from test_agent_commits import Agent as Caller

from oakgit import Filter, Oak


def test_sharing_a_summary_again_keeps_the_users_wording(project):
    Agent(project, "s1").asked("Fix the race before my boss notices").replies("Locked it.").ends()
    shared = project.json("sessions", "share", "s1", "--summary", "Added a lock to the refresh.")
    project.run("sessions", "summarize", "s1")
    assert project.json("sessions", "share", "s1")["commit"] is None
    assert project.oak.show(shared["id"]).body == "Added a lock to the refresh."
    assert "boss" not in project.git("log", "--patch")

    project.commit("Reword", {shared["path"]: project.read(shared["path"]).replace("a lock", "a mutex")})
    assert project.json("sessions", "share", "s1")["commit"] is None


def test_a_summary_that_nobody_reworded_follows_its_session(project):
    agent = Agent(project, "s1").asked("Fix the race in the refresh").replies("Locked it.")
    shared = project.json("sessions", "share", "s1")
    agent.asked("Cover it with a test").uses("Edit", file_path=str(project.root / "test_lock.py")).replies()
    assert project.json("sessions", "share", "s1")["commit"]
    assert "test_lock.py" in project.oak.show(shared["id"]).body


@pytest.mark.parametrize("committed", [False, True])
def test_saving_a_report_keeps_hand_edits(project, committed):
    path = project.oak.run_report("knowledge-health").path
    project.oak.remember("Carts expire")
    assert project.oak.run_report("knowledge-health").path == path
    edited = project.read(path) + "\nWe discussed this on Monday.\n"
    project.commit("Notes", {path: edited}) if committed else project.write(path, edited)
    other = project.oak.run_report("knowledge-health").path
    assert other != path and project.read(path) == edited
    assert project.oak.run_report("knowledge-health").path == other


def test_a_scheduled_report_keeps_edits_that_were_made_while_it_was_queued(project):
    path = project.oak.run_report("knowledge-health").path
    project.oak.remember("Carts expire")
    project.oak.run_report("knowledge-health", unattended=True)
    edited = project.read(path) + "\nWe discussed this on Monday.\n"
    project.write(path, edited)
    project.run("commit")
    assert project.read(path) == edited


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("package.json", "packages/api/package.json"),
        ("../../package.json", "package.json"),
        (":/package.json", "package.json"),
        ("new.js", "packages/api/new.js"),
        ("*.json", "packages/api/*.json"),
        (".", "packages/api"),
        ("packages/api/package.json", "packages/api/package.json"),
    ],
)
def test_a_path_means_what_it_means_to_git_in_that_folder(project, typed, meant):
    project.commit("Packages", {"package.json": "{}\n", "packages/api/package.json": "{ }\n"})
    saved = project.json("-C", "packages/api", "remember", "Scripts need Node 22", "--file", typed)
    assert project.oak.show(saved["id"]).files == (meant,)
    with contextlib.chdir(project.root / "packages/api"):
        assert Oak().show(Oak().remember("Lockfiles are checked in", files=typed).id).files == (meant,)


@pytest.mark.parametrize("by_filter", [True, False])
def test_resolving_in_bulk_keeps_a_chain(project, by_filter):
    old = project.oak.remember("Sessions last a day", tags="auth")
    new = project.oak.remember("Sessions last a week", tags="auth", supersedes=old.id)
    project.oak.resolve(Filter.of(tags="auth", status="all") if by_filter else [old.id, new.id])
    assert (project.oak.show(old.id).status, project.oak.show(old.id).superseded_by) == ("superseded", new.id)
    assert (project.oak.show(new.id).status, project.oak.show(new.id).supersedes) == ("resolved", (old.id,))


@pytest.mark.parametrize("how", ["oak delete", "git rm", "rm", "before its commit"])
def test_a_deleted_backlog_item_is_not_drafted_again(project, how):
    for session in ("s-1", "s-2"):
        project.oak.remember("The export test times out on CI", type="gotcha", session=session)
    if how == "before its commit":
        project.commit("By hand", {".oak/config.yaml": "commit: manual\n"})
    (item,) = project.oak.consolidate().drafted
    if how in ("git rm", "rm"):
        (project.root / item.path).unlink()
        project.commit("Remove") if how == "git rm" else None
    else:
        project.oak.delete(item.id)
    project.oak.remember("The export test times out on CI", type="gotcha", session="s-3")
    assert project.oak.consolidate().drafted == () and not (project.root / item.path).exists()


@pytest.mark.parametrize("deleted", [True, False])
def test_a_shallow_clone_drafts_only_what_cannot_have_been_deleted(project, deleted):
    for session in ("s-1", "s-2"):
        project.oak.remember("The export test times out on CI", type="gotcha", session=session)
    if deleted:
        project.oak.delete(project.oak.consolidate().drafted[0].id)
    clone = project.clone("clone", "--depth=1")
    for session in ("s-3", "s-4"):
        clone.oak.remember("Avatars fail to upload behind the proxy", type="gotcha", session=session)
    ran = clone.run("consolidate", "--json")
    assert [item["title"] for item in ran.json["drafted"]] == ["Fix: Avatars fail to upload behind the proxy"]
    assert "Left out 1 backlog draft" in ran.err
    assert clone.oak.consolidate().drafted == ()
    clone.git("fetch", "--unshallow")
    assert len(clone.oak.consolidate().drafted) == (0 if deleted else 1)


def test_review_says_what_is_not_committed(project):
    project.git("switch", "--quiet", "-c", "work")
    saved = Caller(project).remember()
    assert f"{saved['id']}  remember" in project.run("review", "main").out


def test_nothing_that_oak_puts_in_a_header_passes_for_a_secret(project):
    project.commit("Code", {"auth.py": "def token():\n    return 1\n", "plan.md": "# Rotate the password\n"})
    for number in range(5):
        project.oak.remember(
            f"Password login {number} needs a secret token", files="auth.py#token", tags="secret"
        )
    project.run("plans", "add", "plan.md")
    assert project.json("check")["problems"] == []
