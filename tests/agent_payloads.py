"""What each agent's hooks send in the course of a session, and where it looks for context in the answer."""

import json
from itertools import count
from pathlib import Path


class ClaudeCode:
    name = "claude-code"

    def __init__(self, root, session="5b1e0c52-77aa-4c1e-9d0e-0f3f2f6a9b10"):
        self.root, self.session, self.numbers = root, session, count(1)

    def event(self, name, **fields):
        common = {"session_id": self.session, "transcript_path": f"{self.root}.jsonl", "cwd": str(self.root)}
        return common | {"hook_event_name": name} | fields

    def start(self, source="startup"):
        return [self.event("SessionStart", source=source)]

    def prompt(self, text):
        return [self.event("UserPromptSubmit", prompt=text)]

    def call(self, tool, arguments, result, **fields):
        call = {
            "tool_name": tool,
            "tool_input": arguments,
            "tool_use_id": f"call_{next(self.numbers)}",
        } | fields
        return [self.event("PreToolUse", **call), self.event("PostToolUse", **call, tool_response=result)]

    def read(self, path, **fields):
        return self.call("Read", {"file_path": f"{self.root}/{path}"}, {"type": "text"}, **fields)

    def edit(self, path):
        return self.call(
            "Edit", {"file_path": f"{self.root}/{path}", "old_string": "a", "new_string": "b"}, {}
        )

    def failing(self, command):
        before, _ = self.call("Bash", {"command": command}, None)
        return [before, before | {"hook_event_name": "PostToolUseFailure", "error": "Exit code 1"}]

    def resolve(self, id):
        return self.call("mcp__oak__oak_resolve_memory", {"id": id}, [{"type": "text", "text": "Resolved"}])

    def reply(self, text):
        return [self.event("Stop", last_assistant_message=text, stop_hook_active=False)]

    def end(self):
        return [self.event("SessionEnd", reason="other")]

    def context(self, answer):
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


class Codex(ClaudeCode):
    name = "codex"

    def event(self, name, **fields):
        return super().event(name, model="gpt-5", turn_id="turn-1", **fields) | {"transcript_path": None}

    def read(self, path):
        return self.call("Bash", {"command": f"sed -n '1,200p' {path}"}, "def refresh_token(user): ...")

    def edit(self, path):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch"
        return self.call("apply_patch", {"command": patch}, "Success. Updated the following files")

    def failing(self, command):
        return self.call(
            "Bash", {"command": command}, "Exit code: 1\nWall time: 2 seconds\nOutput:\n1 failed"
        )


class Cursor(ClaudeCode):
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


class Gemini(ClaudeCode):
    name = "gemini"

    def event(self, name, **fields):
        return super().event(name, timestamp=f"2027-01-04T09:12:{next(self.numbers):02}.000Z", **fields)

    def prompt(self, text):
        return [self.event("BeforeAgent", prompt=text)]

    def call(self, tool, arguments, result):
        call = {"tool_name": tool, "tool_input": arguments}
        return [
            self.event("PreCompress", trigger="auto"),
            self.event("BeforeTool", **call),
            self.event("AfterTool", **call, tool_response={"llmContent": result, "returnDisplay": ""}),
        ]

    def read(self, path):
        return self.call("read_file", {"file_path": path}, "def refresh_token(user): ...")

    def edit(self, path):
        return self.call("replace", {"file_path": f"{self.root}/{path}"}, "Successfully modified file")

    def failing(self, command):
        return self.call("run_shell_command", {"command": command}, "Output: 1 failed\nExit Code: 1")

    def resolve(self, id):
        return self.call("mcp_oak_oak_resolve_memory", {"id": id}, [{"text": "Resolved"}])

    def reply(self, text):
        return [self.event("AfterAgent", prompt="…", prompt_response=text, stop_hook_active=False)]


class CopilotCli(ClaudeCode):
    name = "copilot"

    def event(self, name, **fields):
        common = {"session_id": self.session, "timestamp": f"2027-01-04T09:12:{next(self.numbers):02}.000Z"}
        return common | {"cwd": str(self.root), "hook_event_name": name} | fields

    def call(self, tool, arguments, result):
        call = {"tool_name": tool, "tool_input": arguments}
        result = {"result_type": "success", "text_result_for_llm": "Done"}
        return [self.event("PreToolUse", **call), self.event("PostToolUse", **call, tool_result=result)]

    def resolve(self, id):
        return self.call("oak-oak_resolve_memory", {"id": id}, None)

    def reply(self, text):
        transcript = Path(f"{self.root}.jsonl")
        said = [("user.message", "…"), ("assistant.message", text), ("assistant.turn_end", None)]
        transcript.write_text(
            "".join(json.dumps({"type": t, "data": {"content": c}}) + "\n" for t, c in said)
        )
        return [self.event("Stop", transcript_path=str(transcript), stop_reason="end_turn")]

    def context(self, answer):
        return answer.get("additionalContext", "")


class CopilotEditor(ClaudeCode):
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


class Windsurf(ClaudeCode):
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


class OpenCode(ClaudeCode):
    """What oak's own plugin sends."""

    name = "opencode"

    def read(self, path):
        return self.call(
            "read", {"filePath": f"{self.root}/{path}"}, {"output": "def refresh_token(user): ..."}
        )

    def edit(self, path):
        return self.call("edit", {"filePath": f"{self.root}/{path}"}, {"output": "Edit applied"})

    def failing(self, command):
        return self.call("bash", {"command": command}, {"output": "1 failed", "exit_code": 1})

    def resolve(self, id):
        return self.call("oak_oak_resolve_memory", {"id": id}, {"output": "Resolved"})


AGENTS = [ClaudeCode, Codex, Cursor, Gemini, CopilotEditor, CopilotCli, Windsurf, OpenCode]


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
