"""The manual's commands run, its links lead somewhere, and its generated pages are current."""

import json
import re
import runpy
import subprocess
from pathlib import Path

import pytest
from conftest import Project

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
# One serves until it is stopped, one needs OAK's own files, and one names a model that doesn't exist.
TESTED_ELSEWHERE = re.compile(r"oak ui|oak import \.oak/ci|oak\.model")


def commands(page):
    for kind, block in re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        lines = re.findall(r"^\$ (.*)", block, re.M) if kind == "console" else block.splitlines()
        yield from (line for line in lines if line and not TESTED_ELSEWHERE.search(line))


def shell(project, line):
    done = subprocess.run(["bash", "-c", line], cwd=project.root, capture_output=True, text=True, input="")
    assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
    return done.stdout


@pytest.fixture
def shop(project):
    """A clone with the files that the examples name."""
    code = "def refresh_token(user):\n    return issue(user)\n" + "\n" * 50
    files = {"src/auth.py": code, "src/auth/refresh.py": code, "connect/retry.py": "class RetryUtil: ...\n"}
    files |= {
        "docs/adr/0001-queue.md": "# 1. Queue in Postgres\n\n## Status\n\nAccepted\n\n## Context\n\nJobs.\n"
    }
    project.commit("Code", files | {"docs/move.md": "# Move the queue\n", "query.sql": "SELECT 1"})
    Project(Path.home()).git(
        "config", "--global", f"url.{project.root}.insteadOf", "git@example.com:acme/platform.git"
    )
    return project.clone("shop")


def examples(shop):
    """A session, a private plan, a proposal and a memory, by the first letter of their ids."""
    plan = shop.write(".claude/plans/queue.md", "# Move the queue\n\nTo Postgres.\n")
    for event in (
        {"hook_event_name": "UserPromptSubmit", "prompt": "Plan the token refresh"},
        {"hook_event_name": "PostToolUse", "tool_name": "Write", "tool_input": {"file_path": str(plan)}},
        {"hook_event_name": "Stop", "last_assistant_message": "The plan is written."},
    ):
        shop.spawn(
            "hook", "claude-code", stdin=json.dumps(event | {"session_id": "5b1e0c52", "cwd": str(shop.root)})
        )
    shop.run(
        "import",
        shop.write("../CLAUDE.md", "# Rules\n\n## Invoices\n\nOld invoices have no currency at all.\n"),
    )
    shop.write("src/auth.py", shop.read("src/auth.py").replace("issue", "renew"))
    return {
        "m": shop.oak.remember("Logout leaves the cookie behind", type="gotcha").id,
        "p": shop.oak.list_plans().results[0].id,
        "i": shop.oak.inbox().results[0].id,
    }


def test_the_readme_works_and_shows_real_output(shop):
    said = ""
    for line in commands(PAGES[0]):
        found = re.search(r"m-\w{10}", said)
        said += shell(shop, re.sub(r"m-7k2q\w*", found[0] if found else "", line))
    story = re.search(r"```console\n(.*?)```", PAGES[0].read_text("utf-8"), re.S)[1]

    def alike(text):
        return re.sub(r"m-\w{10}|commit \w{7}|\d{4}-\d\d|high|medium", "", text)

    assert [line for line in alike(story).splitlines() if line[0] != "$" and line not in alike(said)] == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES[1:] if any(commands(page))], ids=lambda page: page.stem
)
def test_a_guides_commands_run(shop, page):
    ids = examples(shop)
    for line in commands(page):
        shell(shop, re.sub(r"\b([mpi])-\w*\d\w*", lambda found: ids[found[1]], line))


def test_the_demo_tells_its_story(project):
    said = shell(project, f"bash {TOP / 'docs/demo.sh'}")
    assert "Oak-Session: demo-session" in said
    assert "Refresh races across tabs" in said.partition("in other words")[2].partition("# Fix")[0]
    assert "resolved" in said.partition("git clone")[2]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(
        r"\]\((?!https?:)([^)#]+)", re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text("utf-8"))
    )
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(TOP / "docs/generate.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "run `make docs`"
