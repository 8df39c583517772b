"""Reading agents' transcripts: for an import, for a live session's tokens, and when they are mangled."""

import hashlib
import json
import random
import re

import pytest
from journals import Agent, outside_query

TOKENS = """SELECT model, sum(input_tokens), sum(cache_read_tokens), sum(cache_write_tokens),
    sum(output_tokens)
    FROM token_usage GROUP BY 1"""
CALLS = "SELECT tool_name, file_path, success, duration_ms FROM activities ORDER BY id"


def at(second):
    return f"2025-03-03T09:00:{second:02}.000Z"


def claude(root, session="c1", **more):
    def line(second, role, content, id=None, output=0):
        usage = {"input_tokens": 10, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 200}
        billed = (
            {"id": id, "model": "claude-sonnet-4-5", "usage": usage | {"output_tokens": output}} if id else {}
        )
        common = {"type": role, "sessionId": session, "cwd": root, "timestamp": at(second)}
        return common | {"message": {"role": role, "content": content} | billed} | more

    edit = {"type": "tool_use", "id": "t1", "name": "Edit", "input": {"file_path": f"{root}/src/cart.py"}}
    prefix = more.get("agentId", "")
    return [
        {"type": "file-history-snapshot", "snapshot": {}},
        line(0, "user", "Round the cart total"),
        line(1, "assistant", [{"type": "thinking", "thinking": "Hm."}], f"{prefix}m1", 1),
        line(2, "assistant", [edit], f"{prefix}m1", 40),
        line(
            5, "user", [{"type": "tool_result", "tool_use_id": "t1", "content": "No match", "is_error": True}]
        ),
        line(6, "assistant", [{"type": "text", "text": "It was rounded already."}], f"{prefix}m2", 7),
        line(7, "user", "<command-name>/exit</command-name><command-args></command-args>"),
    ]


def codex(root):
    def count(second, given, cached, output):
        totals = {"input_tokens": given, "cached_input_tokens": cached, "output_tokens": output}
        return second, "event_msg", {"type": "token_count", "info": {"total_token_usage": totals}}

    patch = "*** Begin Patch\n*** Update File: src/cart.py\n+x\n*** End Patch"
    lines = [
        (0, "session_meta", {"id": "x1", "cwd": root}),
        (0, "turn_context", {"model": "gpt-5"}),
        (0, "event_msg", {"type": "user_message", "message": "Round the cart total"}),
        (1, "event_msg", {"type": "token_count", "info": None}),
        (
            2,
            "response_item",
            {"type": "custom_tool_call", "call_id": "t1", "name": "apply_patch", "input": patch},
        ),
        count(2, 1000, 800, 30),
        count(3, 1000, 800, 30),
        (
            5,
            "response_item",
            {"type": "custom_tool_call_output", "call_id": "t1", "output": "Exit code: 1\nOutput:\nno"},
        ),
        (5, "turn_context", {"model": "gpt-5-mini"}),
        count(6, 2500, 1800, 50),
        (6, "event_msg", {"type": "agent_message", "message": "It was rounded already."}),
    ]
    return [{"timestamp": at(second), "type": type, "payload": payload} for second, type, payload in lines]


def gemini(root):
    call = {
        "id": "t1",
        "name": "replace",
        "args": {"file_path": "src/cart.py"},
        "status": "error",
        "timestamp": at(5),
    }
    tokens = {"input": 900, "cached": 600, "output": 20, "thoughts": 5, "tool": 0}
    working = {"id": "g1", "type": "gemini", "timestamp": at(2), "content": "", "model": "gemini-2.5-pro"}
    return [
        {"sessionId": "g1", "projectHash": hashlib.sha256(root.encode()).hexdigest()},
        {"id": "u1", "type": "user", "timestamp": at(0), "content": [{"text": "Round the cart total"}]},
        working,
        working | {"toolCalls": [call], "tokens": tokens},
        {"$set": {"lastUpdated": at(5)}},
        working | {"id": "g2", "timestamp": at(6), "content": "It was rounded already.", "tokens": tokens},
    ]


def save(path, lines, end="\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(json.dumps(line) + end for line in lines).encode())
    return path


EXPECTED = [
    (claude, [("claude-sonnet-4-5", 20, 2000, 400, 47)]),
    (codex, [("gpt-5", 200, 800, 0, 30), ("gpt-5-mini", 500, 1000, 0, 20)]),
    (gemini, [("gemini-2.5-pro", 600, 1200, 0, 50)]),
]


@pytest.mark.parametrize(("write", "tokens"), EXPECTED)
def test_a_transcript_becomes_a_session_once(project, tmp_path, write, tokens):
    lines = write("/somewhere/else")
    path = save(tmp_path / "chat.jsonl", lines[:3])
    project.run("sessions", "import", path)
    path.write_bytes(b"\xef\xbb\xbf" + save(path, lines, "\r\n").read_bytes().rstrip())

    project.run("sessions", "import", path)

    assert project.json("sessions", "import", path)["sessions"][0]["new_events"] == 0
    assert outside_query(project, TOKENS) == tokens
    assert outside_query(project, CALLS) == [("Edit", "src/cart.py", 0, 3000)]
    assert outside_query(project, "SELECT title, status FROM sessions") == [
        ("Round the cart total", "completed")
    ]
    batches = "SELECT user_prompt, response_summary FROM prompt_batches"
    assert outside_query(project, batches) == [("Round the cart total", "It was rounded already.")]


@pytest.mark.parametrize(("write", "tokens"), EXPECTED)
def test_a_live_session_gets_its_tokens_turn_by_turn(project, tmp_path, write, tokens):
    lines, path = write(str(project.root)), tmp_path / "chat.jsonl"
    session = {claude: "c1", codex: "x1", gemini: "g1"}[write]
    agent = Agent(project, session, at="2025-03-03T09:00", transcript=str(path)).asked("Round the cart total")
    for written in range(len(lines) + 1):
        save(path, lines[:written])
        agent.replies(f"Turn {written}")
    assert outside_query(project, TOKENS) == tokens

    project.run("sessions", "import", path)

    assert outside_query(project, TOKENS) == tokens
    assert outside_query(project, "SELECT prompt_count FROM sessions") == [(1,)]


def test_this_repositorys_transcripts_are_found_in_the_home_folder(project, own_home):
    root = str(project.root)
    folder = own_home / ".claude/projects" / re.sub(r"\W|_", "-", root)
    save(folder / "c1.jsonl", claude(root))
    save(folder / "c1/subagents/agent-a7.jsonl", claude(root, isSidechain=True, agentId="a7"))
    save(folder / "c2.jsonl", claude(root) + claude(root, "c2")[1:2])
    save(folder.with_name(f"{folder.name}-sibling") / "c3.jsonl", claude(f"{root}-sibling", "c3"))
    save(own_home / ".codex/sessions/2025/03/03/rollout-1.jsonl", codex(root))
    opening, *messages = gemini(root)
    chat = own_home / ".gemini/tmp" / opening["projectHash"] / "chats/session-1.json"
    save(chat, []).write_text(json.dumps(opening | {"messages": messages}, indent=2))

    project.run("sessions", "import", "--dry-run")
    assert project.json("sessions")["total"] == 0
    project.run("sessions", "import")

    assert outside_query(
        project, "SELECT id, parent_session_id, parent_session_reason FROM sessions ORDER BY 1"
    ) == [
        ("agent-a7-c1", "c1", "subagent"),
        ("c1", None, None),
        ("c2", "c1", "resume"),
        ("g1", None, None),
        ("x1", None, None),
    ]
    assert project.json("stats")["output_tokens"] == 47 + 47 + 50 + 50


def test_what_is_not_a_transcript_is_refused(project):
    project.write("notes.jsonl", '{"id": 1}\n[]\nplain\n')

    assert "Found no" in project.run("sessions", "import", "notes.jsonl", code=1).err
    assert "doesn't exist" in project.run("sessions", "import", "nowhere", code=1).err


ODD = [
    None,
    True,
    -1,
    1e308,
    10**30,
    float("nan"),
    "",
    "\0",
    "\ud800",
    "../..",
    "0001-01-01",
    "9999-12-31",
    [],
    [[]],
    {},
]


def mangle(value, chance):
    if chance.random() < 0.04:
        return chance.choice([*ODD, [value], {"text": value}])
    if isinstance(value, dict):
        return {key: mangle(item, chance) for key, item in value.items() if chance.random() > 0.02}
    return [mangle(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("write", [claude, codex, gemini])
def test_mangled_transcripts_break_nothing(project, tmp_path, write):
    chance = random.Random(write.__name__)
    for number in range(150):
        lines = json.loads(re.sub('"[cxg]1"', f'"s{number}"', json.dumps(write("/app"))))
        path = save(tmp_path / f"chats/{number}.jsonl", [mangle(line, chance) for line in lines])
        if number % 5 == 0:
            data = path.read_bytes()
            cut = chance.randrange(len(data))
            path.write_bytes(
                data[:cut] + chance.choice([chance.randbytes(9), b"[" * 5000, b""]) + data[cut + 9 :]
            )

    done = project.json("sessions", "import", tmp_path / "chats")

    assert len(done["sessions"]) > 90
    assert {one["id"] for one in done["sessions"]} == {
        id for (id,) in outside_query(project, "SELECT id FROM sessions")
    }
    assert not any(
        one["new_events"] for one in project.json("sessions", "import", tmp_path / "chats")["sessions"]
    )
    for report in ("usage", "productivity", "codebase", "prompt"):
        assert project.json("report", report, "--print")["findings"]
