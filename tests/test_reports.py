"""Reports and schedules. The figures here are worked out from the story in `worked`."""

import subprocess
import sys
import time

import pytest
from journals import Agent, outside_query

from oakgit.git.repo import Repo
from oakgit.journal import journal, tasks
from oakgit.reports.reports import saved_report

NAMES = (
    "usage-report",
    "productivity-report",
    "codebase-activity-report",
    "prompt-analysis",
    "knowledge-health",
)


@pytest.fixture
def worked(project, own_home):
    """Two sessions a week apart, on Mondays at nine: three prompts and eight calls, of which two fail."""
    first = Agent(project, "first", at="2025-03-03T09:00").asked("Round the hushhush total")
    first.uses("Read", file_path="src/cart.py").uses("Read", file_path=str(own_home / "diary.txt"))
    first.uses("Edit", file_path="src/cart.py").uses("Write", file_path="docs/a|b.md").replies(
        "hushhush"
    ).ends()
    first.send("usage", key="1", model="claude-sonnet-4-5-20250929", input=100_000, output=20_000)
    first.send("usage", key="2", model="claude-sonnet-4-5-20250929", cache_read=1_000_000, cache_write=40_000)
    second = Agent(project, "second", "codex", at="2025-03-10T09:00")
    second.asked("again").uses("Bash", command="make", error="hushhush: Permission denied")
    second.asked("again").uses("Edit", file_path="src/cart.py").uses("Read", file_path="src/cart.py")
    second.uses("Bash", command="make", error="hushhush: not permitted")
    second.send("usage", key="1", model=f"{own_home}/local-model", input=500_000, output=10_000).replies()
    return project


def made(project, name, *options):
    return project.json("report", name, "--print", *options)["markdown"].replace("\\$", "$")


def test_usage_prices_what_it_knows_and_no_more(worked):
    report = made(worked, "usage")
    # 0.1M at $3, 0.02M at $15, 1M at $0.30 and 0.04M at $3.75
    assert "| claude-sonnet-4-5 | 1,140,000 | 100,000 | 1,000,000 | 40,000 | 20,000 | $1.05 |" in report
    assert "| local-model | 500,000 | 500,000 | 0 | 0 | 10,000 | unknown |" in report
    assert "2 sessions by Ada Example, from 2025-03-03 to 2025-03-10" in report
    assert "| 2025-03-10 | 1 | +0% |" in report
    assert "1 session by" in made(worked, "usage", "--since", "2025-03-09")

    worked.write(
        ".oak/config.yaml",
        "prices:\n  local-model: {input: 2, output: 10}\n  claude-sonnet-4-5: {output: 30}\n",
    )
    report = made(worked, "usage")
    assert "| All | 1,640,000 | 600,000 | 1,000,000 | 40,000 | 30,000 | $2.45 |" in report
    assert "-19% on the week before" in report  # $1.35, then $1.10


def test_a_model_and_its_dated_name_are_one_row(project):
    for session, model in (("s1", "claude-sonnet-4-5"), ("s2", "anthropic/claude-sonnet-4-5-20250929")):
        Agent(project, session).send("usage", key=session, model=model, input=1_000_000, output=0).ends()
    assert "| claude-sonnet-4-5 | 2,000,000 | 2,000,000 | 0 | 0 | 0 | $6.00 |" in made(project, "usage")


def test_productivity_codebase_and_prompt_figures(worked):
    report = made(worked, "productivity")
    assert "1 of 2 sessions completed (50%)" in report
    assert "1.5 prompts and 4.0 tool calls" in report
    assert "2 of 8 tool calls failed (25%)" in report
    assert "| Bash | 2 | 2 | 100% |" in report
    assert "| Permission denied | 2 | 100% |" in report
    assert "09:00 local time, and the busiest day is Monday" in report

    report = made(worked, "codebase")
    assert "| src/cart.py | 2 | 2 | 0 | 2 |" in report
    assert "| docs/a\\|b.md | 1 | 0 | 0 | 1 |" in report
    assert "touched 2 files, 2.5 times each. They created 1 and modified 1" in report
    assert "| Edit and Read | 2 |" in report

    report = made(worked, "prompt")
    assert "3 prompts: a mean of 1.5 and a median of 1.5 a session" in report
    assert "from 5 to 24 characters, with a mean of 11 and a median of 5" in report
    assert "Under 20 characters: 2 (67%). Repeated within a session: 1 (33%)" in report


def test_a_renamed_file_keeps_its_knowledge_in_a_report(project):
    project.commit("Add a cart", {"src/cart.py": "def total(): ...\n"})
    project.json("remember", "Totals include tax", "--file", "src/cart.py#total")
    project.git("mv", "src/cart.py", "src/basket.py")
    project.commit("Rename it")
    for version in range(3):
        project.commit("Work", {"src/basket.py": f"def total(): ...\nRATE = {version}\n"})
    assert "Often-changed files with no knowledge: 0." in made(project, "knowledge")


def test_knowledge_health_names_what_needs_a_look(worked):
    for version in range(3):
        worked.commit("Work", {"src/tax.py": f"RATE = {version}\n", "src/cart.py": f"TOTAL = {version}\n"})
    stale = worked.json("remember", "Totals include tax", "--file", "src/cart.py#TOTAL")["id"]
    closed = "status: resolved\ncreated: 2025-03-01\nresolved:\n  at: 2025-03-05"
    headers = {"old": "", "new": "contradicts: [m-old]", "copy": "confirms: [m-new]", "closed": closed}
    notes = {
        f"oak/memories/{name}.md": f"---\nid: m-{name}\n{more}\n---\n# Note {name}\n"
        for name, more in headers.items()
    }
    worked.commit("More", notes | {"src/cart.py": "TOTAL = 99\n"})
    journal.append(str(worked.root / ".git/oak/injected/first.jsonl"), {"at": 1, "ids": [stale]})
    Agent(worked, "third").uses("mcp__oak__oak_fetch", ids=["m-old"])

    worked.write("oak/memories/later.md", "---\ncreated: 2099-01-01\n---\n# No session has come since\n")

    report = made(worked, "knowledge")

    assert f"| {stale} | Totals include tax | src/cart.py#TOTAL | changed |" in report
    assert "| m-old | Note old | m-new | Note new |" in report
    assert "| m-copy | Note copy | m-new |" in report
    assert "Never used in these sessions: 2." in report
    assert "| discovery | 1 | 4.0 | 4.0 |" in report
    assert report.endswith("| File | Commits |\n| --- | --: |\n| src/tax.py | 3 |\n")


def test_a_report_is_committed_once_and_holds_nothing_private(worked, own_home):
    for name in NAMES:
        first, second = worked.json("agent", "run", name), worked.json("report", name)
        assert (first["path"], second["commit"]) == (f"oak/insights/{name}-ada-example.md", None)
        assert first["markdown"].index("## Findings") < first["markdown"].index("## Recommendations")

    history = worked.git("log", "-p")
    assert not any(private in history for private in ("hushhush", "diary", str(own_home)))
    assert history.count("```mermaid") >= 4
    assert outside_query(worked, "SELECT status, count(*) FROM agent_runs GROUP BY 1") == [("completed", 10)]


def test_a_report_that_git_checked_out_with_crlf_is_unchanged(project):
    project.git("config", "core.autocrlf", "true")
    path = project.json("report", "knowledge-health")["path"]
    (project.root / path).unlink()
    project.git("checkout", "--", path)
    again = project.json("report", "knowledge-health")
    assert (again["commit"], again["waiting"]) == (None, None)
    assert b"\r\n" in (project.root / path).read_bytes()


def test_one_persons_report_never_replaces_anothers(project):
    paths = set()
    for name, email in (("Ada Example", "ada@a.test"), ("Ada Example", "ada@b.test"), ("李雷", "li@a.test")):
        project.git("config", "user.name", name)
        project.git("config", "user.email", email)
        paths.add(project.json("report", "usage")["path"])

    assert len(paths) == 3
    assert all("There are no sessions" in project.read(path) for path in paths)


def fall_due(project, task):
    tasks.update(Repo.find(project.root), "schedules", task, next_run=time.time() - 1)


def test_schedules_name_only_oaks_own_tasks(project):
    assert [(one["task"], one["cron"]) for one in project.json("schedule")["results"]] == [
        ("consolidate", "0 3 * * *")
    ]
    project.run("schedule", "add", "rm -rf .", "@daily", code=2)
    for cron in ("soon", "0 0 31 2 *", ""):
        project.run("schedule", "add", "usage-report", cron, code=2)

    project.run("schedule", "add", "usage-report", "0 9 * * 1")
    fall_due(project, "consolidate")
    project.run("schedule", "disable", "consolidate")

    assert project.json("schedule", "run-due")["results"] == []
    query = "SELECT task_name, enabled, next_run_at_epoch > ? FROM agent_schedules ORDER BY 1"
    assert outside_query(project, query, time.time()) == [("consolidate", 0, None), ("usage-report", 1, 1)]
    project.run("schedule", "remove", "consolidate")
    assert [one["task"] for one in project.json("schedule", "list")["results"]] == ["usage-report"]


def test_what_is_due_runs_once_and_waits_for_a_person(project):
    notes = {
        f"oak/memories/{name}.md": "# Invoices are always rounded half up to whole cents\n" for name in "ab"
    }
    head = project.commit("Notes", notes)
    project.run("schedule", "add", "knowledge-health", "@weekly")
    for task in ("consolidate", "knowledge-health"):
        fall_due(project, task)

    command = [sys.executable, "-m", "oakgit", "schedule", "run-due"]
    together = [subprocess.Popen(command, cwd=project.root, stdout=subprocess.DEVNULL) for _ in range(2)]

    assert [process.wait() for process in together] == [0, 0]
    runs = outside_query(project, "SELECT task, status FROM agent_runs ORDER BY 1")
    assert runs == [("consolidate", "completed"), ("knowledge-health", "completed")]
    assert [run["status"] for run in project.json("schedule", "run-due", "--all")["results"]] == [
        "completed"
    ] * 2
    assert (project.git("status", "--porcelain"), project.git("rev-parse", "HEAD")) == ("", head)
    project.run("commit")
    assert "confirms" in project.git("log", "-p", "--", "oak/memories")
    assert project.git("ls-files", "oak/insights") == "oak/insights/knowledge-health-ada-example.md"


def test_a_sessions_end_starts_what_is_due(project):
    project.run("schedule")
    fall_due(project, "consolidate")

    Agent(project, "s1").ends()

    deadline = time.monotonic() + 60
    while outside_query(project, "SELECT status, started_by FROM agent_runs") != [("completed", "schedule")]:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_report_that_was_edited_by_hand_is_shown_without_its_secret(project):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    project.write("oak/insights/usage-report-ada.md", f"# Usage\n\nFetched with {token}\n")
    shown = saved_report(project.store, "usage-report-ada.md")
    assert shown.markdown == "# Usage\n\nFetched with [REDACTED]\n"


def test_a_period_counts_what_happened_in_it_whenever_the_session_began(project):
    old = Agent(project, "old", at="2025-03-03T09:00").asked("Start the billing work")
    old.uses("Edit", file_path="early.py").replies()
    old.send("usage", key="1", model="claude-sonnet-4-5", input=1_000_000)
    old.clock = None
    old.asked("Carry on with billing").uses("Edit", file_path="late.py").replies()
    old.send("usage", key="2", model="claude-sonnet-4-5", output=3_000_000)
    assert "That cost $45.00" in made(project, "usage", "--since", "7d")
    assert "That cost $48.00" in made(project, "usage")
    assert "1.0 prompts and 1.0 tool calls" in made(project, "productivity", "--since", "7d")
    files = made(project, "codebase", "--since", "7d")
    assert "| late.py | 1 | 0 | 0 | 1 |" in files and "early.py" not in files

    whole = project.json("report", "usage")
    week = project.json("report", "usage", "--since", "7d")
    assert week["path"] == "oak/insights/usage-report-ada-example-since-7d.md"
    assert project.read(whole["path"]) == whole["markdown"]


def test_a_session_counts_in_each_week_in_which_it_was_at_work(project):
    Agent(project, "long", at="2025-03-04T09:00").asked("Start the billing work").replies()
    Agent(project, "long", at="2025-03-18T09:00").asked("Carry on with billing").replies()
    Agent(project, "long", at="2025-03-25T09:00").uses("Edit", file_path="late.py")
    Agent(project, "short", at="2025-03-19T09:00").asked("Fix the logo").replies()
    rows = made(project, "usage").partition("On the week before")[2].split("\n")[2:6]
    assert [row.split(" | ")[1] for row in rows] == ["1", "0", "2", "1"]


def test_tables_count_plans_and_only_what_a_person_sent(project):
    agent = Agent(project, "one", at="2025-03-03T09:00").asked("Plan the move to queues")
    agent.uses("ExitPlanMode", plan="# Queues\n\n1. Add one.").replies()
    agent.asked("<task-notification>done</task-notification>").replies()
    agent.asked("<system-reminder>go on</system-reminder>").replies()
    report = made(project, "productivity")
    assert "prompts are 100% plan." in report and "1.0 prompts and" in report
    assert "| Refactoring | Plan |" in report and "| 2025-03-03 | 0 | 0 | 0 | 0 | 1 |" in report


def test_a_test_that_fails_before_its_fix_is_no_failing_tool(project):
    agent = Agent(project, "one").asked("Fix the three bugs")
    for name in "abc":
        agent.uses("Bash", command=f"pytest {name}", error="1 failed").uses("Bash", command=f"pytest {name}")
    report = made(project, "productivity")
    assert "| Bash | 6 | 3 | 50% | 3 |" in report and "Bash fails" not in report


def test_a_table_says_when_it_is_cut_and_months_are_not(project):
    agent = Agent(project, "one", at="2025-01-06T09:00").asked("Read everything")
    for number in range(21):
        agent.uses("Read", file_path=f"f{number}.py")
    Agent(project, "two", at="2025-06-02T09:00").asked("And again")
    notes = {f"oak/memories/{n}.md": f"---\ncreated: {2010 + n}-05-02\n---\n# Note {n}\n" for n in range(13)}
    project.commit("Notes", notes)
    report = made(project, "codebase")
    assert "The first 20 of 21." in report and "Tables by week show the last 8." in report
    assert "| 2010-05 | 1 |" in report and "| 2022-05 | 1 |" in report


def test_a_printed_report_is_local_and_a_saved_one_is_utc(project):
    Agent(project, "one", at="2025-03-02T22:30").asked("Work late").uses("Read", file_path="a.py")
    tokyo = {"TZ": "JST-9"}
    printed = project.spawn("report", "productivity", "--print", env=tokyo).out
    assert (
        "on 2025-03-03 (local time)" in printed
        and "07:00 local time, and the busiest day is Monday" in printed
    )
    saved = project.spawn("report", "productivity", "--json", env=tokyo).json["markdown"]
    assert "on 2025-03-02 (UTC)" in saved and "22:00 UTC, and the busiest day is Sunday" in saved
