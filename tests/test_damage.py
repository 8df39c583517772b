"""Any derived file, and the tail of any journal, can be damaged, and the next command recovers."""

import json
import shutil

import pytest

DAMAGE = {
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: b"\xfe\x07junk" * (len(data) // 6) + b"\xfe" * (len(data) % 6),
}


def hook(project, event, **fields):
    payload = {"hook_event_name": event, "session_id": "s-1", "cwd": str(project.root)} | fields
    return project.spawn("hook", "claude-code", stdin=json.dumps(payload)).out


def answers(project):
    return (
        [hit["id"] for hit in project.json("search", "refund rounding", "-t", "all")["results"]],
        project.json("stale")["results"],
        project.json(
            "sql", "SELECT (SELECT count(*) FROM memory_observations), count(*) FROM prompt_batches"
        ),
        project.json("status"),
    )


@pytest.fixture
def used(project):
    project.commit("Code", {"pay.py": "def refund(order):\n    return round(order.total)\n"})
    project.run("init")
    project.run("remember", "Refunds round half up", "-t", "gotcha", "--file", "pay.py#refund")
    project.commit("Change", {"pay.py": "def refund(order):\n    return int(order.total)\n"})
    hook(project, "UserPromptSubmit", prompt="Why is the refund off by a cent?")
    hook(project, "PostToolUse", tool_name="Read", tool_input={"file_path": "pay.py"})
    return project


@pytest.mark.parametrize("damage", DAMAGE)
def test_each_derived_file_in_turn(used, damage):
    expected = answers(used)

    def derived():
        found = [*used.root.glob(".oak/*/**/*"), *used.root.glob(".git/oak/*.json")]
        return sorted(path for path in found if path.is_file() and path.stat().st_size)

    names = list(
        dict.fromkeys(
            (path.parts[len(used.root.parts) :][:3], path.suffix or path.name) for path in derived()
        )
    )
    assert len(names) > 15
    for folder, ending in names:
        for path in derived():
            if path.parts[len(used.root.parts) :][:3] == folder and ending in (path.suffix, path.name):
                # A new file, as after a crash: this process may still have the old one mapped.
                damaged = DAMAGE[damage](path.read_bytes())
                path.unlink()
                path.write_bytes(damaged)
        assert answers(used) == expected, (folder, ending)
        assert used.git("status", "--porcelain") == "", (folder, ending)
    shutil.rmtree(used.root / ".oak/index")
    shutil.rmtree(used.root / ".oak/ci")
    assert answers(used) == expected


@pytest.mark.parametrize("tail", [b'{"kind":"prom', b"\0" * 300, b"\xff\xfe\n", b'{"half": true}\n'])
def test_a_torn_tail_costs_no_other_entry(used, tail):
    journals = list(used.root.glob(".git/oak/**/*.jsonl"))
    assert len(journals) >= 2
    for path in journals:
        path.write_bytes(path.read_bytes() + tail)
    hook(used, "UserPromptSubmit", prompt="And the tax?")
    saved = used.json("remember", "Tax is added after rounding", "--session", "s-1")
    assert used.json("sql", "SELECT count(*) FROM prompt_batches")["rows"] == [[2]]
    used.git("reset", "--hard", "HEAD~1")
    assert [write["id"] for write in used.json("status")["lost"]] == [saved["id"]]
