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
    assert project.json("plans", "done", plan["id"][:6])["status"] == "done"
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
