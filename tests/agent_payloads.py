"""What each agent's hooks send in the course of a session, and where it looks for context in the answer.

For the five agents that `make agents` runs, the payloads are those in tests/captured, with a test's own
session, paths and texts put in. The others' are written from their documentation.
"""

import json
from functools import cache
from itertools import count
from pathlib import Path

CAPTURED = Path(__file__).parent / "captured"


class Agent:
    """The protocol that most agents share."""

    def __init__(self, root, session="5b1e0c52-77aa-4c1e-9d0e-0f3f2f6a9b10"):
        self.root, self.session, self.numbers = root, session, count(1)
        self.turn = 0

    def start(self, source="startup"):
        return [self.event("SessionStart", source=source)]

    def prompt(self, text):
        self.turn += 1
        return [self.event("UserPromptSubmit", prompt=text)]

    def call(self, tool, arguments, result, **fields):
        call = {
            "tool_name": tool,
            "tool_input": arguments,
            "tool_use_id": f"call_{next(self.numbers)}",
        } | fields
        return [self.event("PreToolUse", **call), self.event("PostToolUse", **call, tool_response=result)]

    def reply(self, text):
        return [self.event("Stop", last_assistant_message=text, stop_hook_active=False)]

    def end(self):
        return [self.event("SessionEnd", reason="other")]

    def context(self, answer):
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


@cache
def captured_lines(agent, pattern="hooks.jsonl"):
    (path,) = (CAPTURED / agent).glob(pattern)
    return path.read_text().splitlines()


def swapped(line, swaps):
    """A line of JSON, parsed, with other texts in place of some."""
    for old, new in swaps.items():
        line = line.replace(old, json.dumps(str(new))[1:-1])
    return json.loads(line)


class Captured(Agent):
    def event(self, name, **fields):
        lines = captured_lines(self.name)
        like = next((line for line in lines if f'"hook_event_name":"{name}"' in line), lines[0])
        payload = self._own(swapped(like, {"/shop": self.root}))
        return {key: payload[key] for key in payload if key != "source"} | {"hook_event_name": name} | fields

    def _own(self, payload):
        own = {
            "session_id": self.session,
            "transcript_path": f"{self.root}.jsonl",
            "timestamp": f"2027-01-04T09:12:00.{next(self.numbers):03}Z",
            "prompt_id": f"turn-{self.turn}",
            "turn_id": f"turn-{self.turn}",
        }
        return {key: own.get(key, value) for key, value in payload.items()}

    def _call_with(self, text, swaps, nth=0, **fields):
        """The two payloads of the nth captured call whose name or arguments hold `text`."""
        calls = [line for line in captured_lines(self.name) if text in line.partition('"tool_res')[0]]
        pair = [self._own(swapped(line, swaps | {"/shop": self.root})) for line in calls[2 * nth :][:2]]
        key = {"tool_use_id": f"call_{next(self.numbers)}"} if "tool_use_id" in pair[0] else {}
        return [payload | key | fields for payload in pair]

    def read(self, path, **fields):
        return self._call_with("src/auth.py", {"src/auth.py": path}, **fields)

    def edit(self, path):
        return self._call_with("src/auth.py", {"src/auth.py": path}, nth=1)

    def failing(self, command):
        return self._call_with("ls missing.txt", {"ls missing.txt": command})

    def resolve(self, id):
        pair = self._call_with("oak_resolve_memory", {})
        return [payload | {"tool_input": {"id": id}} for payload in pair]


class ClaudeCode(Captured):
    name = "claude-code"


class Codex(Captured):
    name = "codex"

    def failing(self, command):
        """Only the transcript has the exit code."""
        before, after = super().failing(command)
        (item,) = [line for line in captured_lines("codex", "transcripts/*") if '"status":"failed"' in line]
        with open(after["transcript_path"], "a") as transcript:
            print(
                item.replace(json.loads(item)["payload"]["item"]["id"], after["tool_use_id"]), file=transcript
            )
        return [before, after]


class Cursor(Agent):
    name = "cursor"

    def event(self, name, **fields):
        common = {"conversation_id": self.session, "generation_id": "gen-1", "cursor_version": "3.1.0"}
        return common | {"workspace_roots": [str(self.root)], "hook_event_name": name} | fields

    def start(self):
        return [self.event("sessionStart", session_id=self.session, composer_mode="agent")]

    def prompt(self, text):
        return [self.event("beforeSubmitPrompt", prompt=text, attachments=[])]

    def call(self, tool, arguments, result):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call_{next(self.numbers)}"}
        after = self.event("postToolUse", **call, tool_output=json.dumps(result), duration=12)
        return [self.event("preToolUse", **call), after]

    def read(self, path):
        return self.call("Read", {"file_path": f"{self.root}/{path}"}, {"type": "text"})

    def edit(self, path):
        return self.call("StrReplace", {"path": f"{self.root}/{path}"}, {"success": True})

    def failing(self, command):
        return self.call("Shell", {"command": command}, {"exitCode": 1, "stdout": "1 failed"})

    def resolve(self, id):
        return self.call("MCP:oak_resolve_memory", {"id": id}, {"content": [], "isError": False})

    def reply(self, text):
        return [
            self.event("afterAgentResponse", text=text),
            self.event("stop", status="completed", loop_count=0),
        ]

    def end(self):
        return [self.event("sessionEnd", session_id=self.session, reason="user_close")]

    def context(self, answer):
        return answer.get("additional_context", "")


class Gemini(Captured):
    name = "gemini"

    def prompt(self, text):
        return [self.event("BeforeAgent", prompt=text)]

    def call(self, tool, arguments, result):
        call = {"tool_name": tool, "tool_input": arguments}
        return [
            self.event("PreCompress", trigger="auto"),
            self.event("BeforeTool", **call),
            self.event("AfterTool", **call, tool_response={"llmContent": result, "returnDisplay": ""}),
        ]

    def reply(self, text):
        return [self.event("AfterAgent", prompt="…", prompt_response=text, stop_hook_active=False)]


class CopilotCli(Captured):
    name = "copilot"

    def call(self, tool, arguments, result):
        call = {"tool_name": tool, "tool_input": arguments}
        result = {"result_type": "success", "text_result_for_llm": "Done"}
        return [self.event("PreToolUse", **call), self.event("PostToolUse", **call, tool_result=result)]

    def reply(self, text):
        transcript = Path(f"{self.root}.jsonl")
        said = [("user.message", "…"), ("assistant.message", text), ("assistant.turn_end", None)]
        transcript.write_text(
            "".join(json.dumps({"type": t, "data": {"content": c}}) + "\n" for t, c in said)
        )
        return [self.event("Stop", transcript_path=str(transcript), stop_reason="end_turn")]

    def context(self, answer):
        return answer.get("additionalContext", "")


class CopilotEditor(Agent):
    name = "copilot"

    def event(self, name, **fields):
        common = {"sessionId": self.session, "timestamp": f"2027-01-04T09:12:{next(self.numbers):02}.000Z"}
        return common | {"cwd": str(self.root), "hookEventName": name} | fields

    def start(self):
        return [self.event("SessionStart", source="new")]

    def read(self, path):
        return self.call("read_file", {"filePath": f"{self.root}/{path}", "startLine": 1}, "")

    def edit(self, path):
        return self.call("replace_string_in_file", {"filePath": f"{self.root}/{path}"}, "File edited")

    def resolve(self, id):
        return self.call("mcp_oak_oak_resolve_memory", {"id": id}, "Resolved")

    reply = CopilotCli.reply

    def failing(self, command):
        return []

    def end(self):
        return []


class Windsurf(Agent):
    name = "windsurf"

    def event(self, name, **details):
        common = {"trajectory_id": self.session, "execution_id": "turn-1", "agent_action_name": name}
        return common | {"timestamp": f"2027-01-04T09:12:{next(self.numbers):02}Z", "tool_info": details}

    def start(self):
        return []

    def prompt(self, text):
        return [self.event("pre_user_prompt", user_prompt=text)]

    def read(self, path):
        return [self.event("post_read_code", file_path=f"{self.root}/{path}")]

    def edit(self, path):
        edits = [{"old_string": "a", "new_string": "b"}]
        return [self.event("post_write_code", file_path=f"{self.root}/{path}", edits=edits)]

    def failing(self, command):
        return []

    def resolve(self, id):
        call = {
            "mcp_server_name": "oak",
            "mcp_tool_name": "oak_resolve_memory",
            "mcp_tool_arguments": {"id": id},
        }
        return [
            self.event("pre_mcp_tool_use", **call),
            self.event("post_mcp_tool_use", **call, mcp_result="ok"),
        ]

    def reply(self, text):
        return [self.event("post_cascade_response", response=text)]

    def end(self):
        return []


class Devin(Agent):
    name = "devin"

    def event(self, name, **fields):
        fields.pop("tool_use_id", None)
        return {
            "hook_event_name": name,
            "session_id": self.session,
            "prompt_id": f"turn-{self.turn}",
        } | fields

    def _ran(self, tool, arguments, error=None):
        return self.call(tool, arguments, {"success": not error, "output": "", "error": error})

    def read(self, path):
        return self._ran("read", {"file_path": f"{self.root}/{path}"})

    def edit(self, path):
        return self._ran("edit", {"file_path": f"{self.root}/{path}"})

    def failing(self, command):
        return self._ran("exec", {"command": command}, "1 failed")

    def resolve(self, id):
        return self._ran("mcp__oak__oak_resolve_memory", {"id": id})


class OpenCode(Captured):
    name = "opencode"


AGENTS = [ClaudeCode, Codex, Cursor, Gemini, CopilotEditor, CopilotCli, Devin, Windsurf, OpenCode]


def send(project, agent, payloads, *, through=None):
    """Run the agent's hook on each payload, and give all the context that came back."""
    said = []
    for payload in payloads:
        ran = project.run("hook", through or agent.name, stdin=json.dumps(payload))
        assert ran.err == ""
        said.append(agent.context(json.loads(ran.out or "{}")))
    return "".join(said)


def whole_session(agent, id="m-7k2qf9xw3d", path="src/refresh.py"):
    return [
        *agent.start(),
        *agent.prompt("Fix the refresh race"),
        *agent.read(path),
        *agent.failing("pytest"),
        *agent.edit(path),
        *agent.resolve(id),
        *agent.reply("Fixed."),
        *agent.end(),
    ]
