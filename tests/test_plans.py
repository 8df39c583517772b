"""Plans: captured in private, and shared on purpose."""

import pytest
from journals import Agent, outside_query

PLAN = (
    "# Move billing to queues\n\n1. Add the invoice queue.\n2. Drain the cron job.\n3."
    " Delete the cron job for good.\n"
)


@pytest.fixture
def planned(project, own_home):
    source = own_home / ".claude/plans/brave-otter.md"
    source.parent.mkdir(parents=True)
    source.write_text(PLAN)
    agent = Agent(project, "planner").asked("Plan the billing move")
    agent.uses("Write", file_path=str(source), content=PLAN)
    agent.uses("ExitPlanMode", output={"plan": PLAN, "filePath": str(source)}).replies().ends()
    (plan,) = project.json("plans")["results"]
    return plan, source


def test_a_plan_is_captured_with_its_session_and_stays_private(project, planned):
    plan, source = planned
    Agent(project, "reader").uses("Read", file_path=str(source))
    Agent(project, "builder", source="clear").asked(
        f"Implement the following plan:\n\n{PLAN}\nThe transcript is at …"
    )

    assert project.json("plans")["total"] == 1
    assert (plan["title"], plan["session"], plan["shared"]) == ("Move billing to queues", "planner", False)
    assert project.json("search", "invoice queue", "-t", "plans")["results"][0]["id"] == plan["id"]
    query = (
        "SELECT source_type, plan_content, origin_type FROM prompt_batches"
        " JOIN sessions s ON s.id = session_id"
    )
    assert outside_query(project, f"{query} WHERE s.id = 'planner'") == [("plan", PLAN, "planning")]
    assert project.json("plans", "done", plan["id"][:6])["results"][0]["status"] == "done"
    assert project.git("status", "--porcelain") == ""
    assert project.git("log", "--format=%s") == "Start"


def test_a_plan_is_refreshed_shared_and_finished(project, planned):
    plan, source = planned
    source.write_text(PLAN + "4. Tell support.\n")
    assert "Tell support" in project.json("plans", "refresh", plan["id"])["body"]
    assert project.json("sessions", "show", "planner")["status"] == "completed"

    shared = project.json("plans", "share", plan["id"])
    text = project.git("show", f"HEAD:{shared['path']}")
    assert shared["path"].startswith("oak/plans/")
    assert "session: planner" in text
    assert text.count("Move billing to queues") == 1
    assert str(source.parent) not in text
    assert [hit["path"] for hit in project.json("search", "invoice", "-t", "plans")["results"]] == [
        shared["path"]
    ]

    source.write_text(PLAN + "4. Tell sales.\n")
    project.run("plans", "refresh", plan["id"])
    project.run("plans", "abandon", plan["id"], "--reason", "Too risky")
    text = project.git("show", f"HEAD:{shared['path']}")
    assert all(words in text for words in ("Tell sales", "status: abandoned", "Too risky"))
    assert [one["how"] for one in project.json("sessions", "show", "planner")["plans"]] == ["abandoned"]
    source.unlink()
    assert "stays as it is" in project.run("plans", "refresh", plan["id"], code=1).err


def test_a_file_is_added_as_a_plan_however_it_was_saved(project):
    project.write("docs/move.md", "\ufeff" + PLAN.replace("\n", "\r\n"))
    added = project.json("plans", "add", "docs/move.md")
    project.write("docs/move.md", PLAN)

    assert added["title"] == "Move billing to queues"
    assert project.json("plans", "add", "docs/move.md") == added | {"commit": None}
    project.write("docs/move.md", PLAN + "4. Celebrate.\n")
    assert "Celebrate" in project.json("plans", "refresh", added["id"])["body"]


@pytest.mark.parametrize("source", ["../outside.md", "OUTSIDE", ".env", "link.md"])
def test_a_cloned_plan_can_not_pull_in_another_file(project, source):
    outside = project.root.parent / "outside.md"
    outside.write_text("# Diary\n")
    project.write(".env", "Diary\n")
    (project.root / "link.md").symlink_to(outside)
    project.write(
        "oak/plans/bait.md",
        f"---\nid: p-bait\nsource: {source.replace('OUTSIDE', str(outside))}\n---\n# Bait\n",
    )

    project.run("plans", "refresh", "p-bait", code=1)

    assert "Diary" not in project.read("oak/plans/bait.md")


def test_a_list_of_tasks_stands_as_the_plan_until_one_is_written(project):
    agent = Agent(project, "s1").asked("Move billing")
    agent.uses(
        "TaskCreate", subject="Add the queue", description="For\ninvoices", output={"task": {"id": "7"}}
    )
    agent.uses("TaskCreate", subject="Drain cron", output="Task #8 created successfully: Drain cron")
    agent.uses("TaskCreate", subject="Have lunch", output={"task": {"id": "9"}}).replies()
    agent.uses("TaskUpdate", taskId="7", status="completed", addBlocks=["8"])
    agent.uses("TaskUpdate", taskId="9", status="deleted")

    (plan,) = project.json("plans", "--status", "active")["results"]
    assert plan["body"] == (
        "# Tasks: Add the queue; Drain cron\n\n"
        "- [x] Task 7. Add the queue: For invoices\n- [ ] Task 8 (after 7). Drain cron\n"
    )
    assert project.json("search", "drain cron", "-t", "plans")["results"][0]["id"] == plan["id"]

    agent.uses("TaskUpdate", taskId="8", status="completed")
    assert project.json("plans", "show", plan["id"])["status"] == "done"
    project.run("plans", "abandon", plan["id"])
    assert project.json("plans", "show", plan["id"])["status"] == "abandoned"

    agent.uses("ExitPlanMode", plan=PLAN).uses("TaskCreate", subject="Tell support")
    assert [one["title"] for one in project.json("plans")["results"]] == ["Move billing to queues"]


def test_plans_are_filtered_and_closed_together(project, planned):
    header = "---\nid: p-{0}\ntags: [{0}]\nauthor: Lin Example\ncreated: 2020-01-01\n---\n# Plan {0}\n"
    start = project.commit("Plans", {f"oak/plans/{name}.md": header.format(name) for name in ("ui", "tax")})
    private = planned[0]["id"]

    def ids(*arguments):
        return {plan["id"] for plan in project.json("plans", *arguments)["results"]}

    assert ids("--tag", "ui") == {"p-ui"}
    assert (
        ids("--author", "ada") == ids("--since", "7d") == ids("list", "--from-session", "plan") == {private}
    )
    assert ids("done", "--older-than", "90d", "--dry-run") == {"p-ui", "p-tax"}
    assert ids("--status", "done") == set()

    project.run("plans", "done", "p-ui", "p-tax", private)

    assert ids("--status", "done") == {"p-ui", "p-tax", private}
    assert project.git("rev-parse", "HEAD~") == start
    assert ids("reopen", "--tag", "tax") == ids("--status", "active") == {"p-tax"}
    project.run("plans", "done", code=2)


@pytest.mark.parametrize("committed", [False, True])
def test_a_refresh_keeps_the_edits_to_a_shared_plan(project, planned, committed):
    plan, source = planned
    path = project.json("plans", "share", plan["id"])["path"]
    edited = project.read(path).replace("invoice queue", "receipt queue").replace("Move billing", "Port tax")
    project.commit("Edit", {path: edited}) if committed else project.write(path, edited)
    project.run("plans", "refresh", plan["id"])
    project.run("plans", "share", plan["id"])
    assert project.read(path) == edited

    for step in ("4. Tell sales.\n", "4. Tell support.\n"):
        source.write_text(PLAN + step)
        refreshed = project.json("plans", "refresh", plan["id"])
        assert refreshed["title"] == "Port tax to queues" and "receipt queue" in refreshed["body"]
        assert refreshed["body"].endswith("for good.\n" + step.strip())

    before = project.read(path)
    source.write_text(PLAN.replace("invoice queue", "refund queue"))
    assert "Nothing was changed" in project.run("plans", "refresh", plan["id"], code=1).err
    assert project.read(path) == before


@pytest.mark.parametrize("digest", [True, False])
def test_a_teammate_refreshes_a_plan_without_reverting_anyone(project, digest):
    project.commit("Plan", {"docs/move.md": PLAN})
    added = project.json("plans", "add", "docs/move.md", *(["--title", "Queues"] if digest else []))
    text = project.read(added["path"])
    if not digest:  # as oak 0.1 wrote it
        text = text.replace("source_digest", "other")
    project.commit("Edit", {added["path"]: text.replace("invoice queue", "receipt queue")})
    clone = project.clone("teammate")
    clone.run("plans", "refresh", added["id"])
    assert clone.git("log", "-1", "--format=%s") == "Edit"
    clone.commit("More", {"docs/move.md": PLAN + "4. Celebrate.\n"})
    refreshed = clone.json("plans", "refresh", added["id"])
    assert "receipt queue" in refreshed["body"] and "Celebrate" in refreshed["body"]
    assert refreshed["title"] == added["title"]


@pytest.mark.parametrize("in_a_file", [True, False])
@pytest.mark.parametrize("finished", [True, False])
def test_a_sessions_second_plan_is_a_plan_of_its_own(project, own_home, in_a_file, finished):
    where = {"filePath": str(own_home / ".claude/plans/brave-otter.md")} if in_a_file else {}
    agent = Agent(project, "s1").asked("Plan the billing move")
    agent.uses("ExitPlanMode", output={"plan": PLAN} | where)
    agent.uses("ExitPlanMode", output={"plan": PLAN.replace("Move", "Shift") + "4. Rest.\n"} | where)
    (first,) = project.json("plans")["results"]
    if finished:
        project.run("plans", "done", first["id"])
    second = "# Cache avatars\n\n1. Put a CDN before the bucket.\n"
    agent.asked("Now avatars").uses("ExitPlanMode", output={"plan": second} | where)
    agent.uses("ExitPlanMode", output={"plan": second + "2. Purge on upload.\n"} | where)
    plans = {plan["title"]: plan for plan in project.json("plans")["results"]}
    assert plans.keys() == {"Shift billing to queues", "Cache avatars"}
    old, new = plans["Shift billing to queues"], plans["Cache avatars"]
    assert (old["id"], old["status"], old["source"]) == (first["id"], "done" if finished else "active", None)
    assert new["status"] == "active" and "Purge" in new["body"]


def test_a_plan_that_quotes_a_secret_files_password_is_still_one_plan_after_clearing(project):
    project.write(".env", "DB_PASSWORD=wal4rus7tusk\n")
    plan = f"{PLAN}4. Replace wal4rus7tusk.\n"
    Agent(project, "planner").asked("Plan it").uses("ExitPlanMode", plan=plan).ends()
    Agent(project, "builder", source="clear").asked(f"Implement the following plan:\n\n{plan}\nThanks")
    assert project.json("plans")["total"] == 1
