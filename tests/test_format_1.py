"""What oak 0.1.0 stored opens whole. It wrote everything in format_1/, so never edit or regenerate that."""

import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parent / "format_1"
TOKENS, WEBHOOKS, CARTS = "m-5zy97sf6q6", "m-ec4s19q48r", "m-re3xtd6w7s"
OLD_BILLING, NEW_BILLING = "m-v1vwa26yq4", "m-pqedq4b1bs"


@pytest.fixture
def shop(project):
    """One write waits in the working tree, one is queued and one is lost."""
    shutil.copytree(STORED / "records", project.root / "oak")
    shutil.copytree(STORED / "journal", project.root / ".git/oak")
    project.write(".oak/config.yaml", (STORED / "config.yaml").read_text())
    project.write("src/auth.py", "def refresh(token):\n    return token + 1\n")
    project.git("add", ".", f":!*{WEBHOOKS}.md")
    project.git("commit", "--message", "As 0.1 left it")
    return project


def titles(project, *command):
    return [each["title"] for each in project.json(*command)["results"]]


def check_private_data(project):
    assert "The refresh retries now" in project.run("sessions", "show", "5b1e").out
    assert titles(project, "plans") == ["Retry the refresh"]
    assert titles(project, "inbox") == ["How retries work"]  # a second proposal was dismissed


def test_records_and_settings_are_read_as_they_are(shop):
    assert "0 problems, 0 warnings" in shop.run("check").out
    tokens = shop.oak.show(TOKENS)
    assert (tokens.type, tokens.tags, tokens.files) == ("gotcha", ("auth",), ("src/auth.py#refresh",))
    assert shop.oak.show(OLD_BILLING).superseded_by == NEW_BILLING
    assert titles(shop, "backlog") == ["Replace the retry helper"]
    assert "rated useful once" in shop.run("show", TOKENS, "--explain").out
    assert (shop.store.settings.retention_days, shop.store.settings.inject_tokens) == (0, 500)
    assert shop.git("diff") == ""


def test_a_fingerprint_still_tells_whether_the_code_changed(shop):
    assert TOKENS not in shop.run("stale").out
    shop.commit("Drop the refresh", {"src/auth.py": "def login(user):\n    raise NotImplementedError\n"})
    assert TOKENS in shop.run("stale").out


def test_waiting_queued_and_lost_writes_are_carried_on(shop):
    status = shop.oak.status()
    assert [(write.id, write.queued) for write in status.waiting] == [(WEBHOOKS, False), (TOKENS, True)]
    assert [write.id for write in status.lost] == [CARTS]
    shop.run("commit")
    shop.run("restore")
    assert shop.oak.show(TOKENS).importance == 8 and shop.git("status", "--porcelain") == ""
    assert shop.git("log", "-1", "--format=%s") == 'docs(memory): remember "Carts expire after a week"'


def test_sessions_plans_and_proposals_are_there(shop):
    check_private_data(shop)
    shop.run("inbox", "accept", "--all")
    assert "How retries work" in titles(shop, "memories")


def test_a_backup_is_restored_in_a_new_clone(project):
    project.run("import", STORED / "backup.jsonl")
    check_private_data(project)
    project.run("restore")
    assert project.oak.show(CARTS).title == "Carts expire after a week"
