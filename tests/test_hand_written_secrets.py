"""A secret that a person typed into a record stays in that file."""

import pytest
from agent_payloads import ClaudeCode, send
from journals import files_holding

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
PASSWORD = "hunter" + "22x"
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
    written["oak/memories/old.md"] = f"---\nstatus: resolved\nresolved: {{reason: {TOKEN}}}\n---\n# Old\n"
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
