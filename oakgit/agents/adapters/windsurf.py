"""Windsurf's Cascade agent. Its hooks can't add context, and it reports no start or end of a session."""

from oakgit.agents.adapters import HookEvent, Part, Payload, standard

TITLE = "Windsurf"
MARKER_PATHS: tuple[str, ...] = (".windsurf", ".windsurfrules", "~/.codeium/windsurf")
ADVICE = (
    "Windsurf's Cascade reads servers only from ~/.codeium/windsurf/mcp_config.json: add "
    "`oak mcp --tools core` there, or the skill uses the oak command. "
    "For the editor's other agent, Devin Local, run `oak agents install devin`."
)
SUBFOLDER_WARNING = ""

_KINDS = {
    "pre_user_prompt": "prompt",
    "post_read_code": "tool",
    "post_write_code": "tool",
    "pre_run_command": "tool_start",
    "post_run_command": "tool",
    "pre_mcp_tool_use": "tool_start",
    "post_mcp_tool_use": "tool",
    "post_cascade_response": "reply",
}


def parts(local: bool) -> list[Part]:
    from oakgit.agents.install.parts import Hooks, skill

    events = {name: {"show_output": False} for name in _KINDS}
    hooks = Hooks((".devin/hooks.json", ".windsurf/hooks.json"), "windsurf", events, powershell=True)
    return [hooks, skill()]


def parse(payload: Payload) -> HookEvent:
    action = standard.text(payload, "agent_action_name") or ""
    details = payload.get("tool_info")
    event: HookEvent = {
        "kind": _KINDS.get(action, ""),
        "session": standard.text(payload, "trajectory_id") or "",
        "cwd": standard.text(payload, "cwd"),
        "stamp": standard.text(payload, "timestamp"),
    }
    if event["kind"] in ("prompt", "reply"):
        text = standard.text(details, "user_prompt", "response")
        return event | {"key": standard.text(payload, "execution_id"), "text": text}
    if isinstance(details, dict) and (tool := standard.text(details, "mcp_tool_name")):
        server = standard.text(details, "mcp_server_name")
        return event | {
            "tool": f"mcp__{server}__{tool}" if server else tool,
            "input": details.get("mcp_tool_arguments"),
            "output": details.get("mcp_result"),
        }
    return event | {"tool": action.partition("_")[2], "input": details}


def answer(payload: Payload, context: str) -> Payload | None:
    return None
