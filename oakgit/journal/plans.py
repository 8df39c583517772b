"""Noticing the plans that an agent writes."""

import os

from oakgit.journal import JsonObject, RawEvent, tools

_PLAN_FOLDERS = {f"{agent}/plans" for agent in (".claude", ".cursor", ".windsurf", ".opencode", "opencode")}
_MOST_BYTES = 1 << 20
_SHORTEST_PROMPT = 80


def find(event: RawEvent, root: str, *, live: bool) -> JsonObject | None:
    """The plan in a raw event, if any. A plan's file is read only for a `live` event, not an imported one."""
    if event["kind"] == "prompt":
        from oakgit.journal import labels

        text = str(event.get("text") or "").lstrip()
        plan = text.removeprefix(labels.PLAN_PREFIXES[0]).strip()
        if text.startswith(labels.PLAN_PREFIXES[0]) and len(plan) >= _SHORTEST_PROMPT:
            return {"kind": "plan", "text": plan, "at": event.get("at")}
    if event["kind"] != "tool" or event.get("error"):
        return None
    name = tools.common_name(str(event.get("tool")))
    fields = {key: value for part in ("input", "output") for key, value in _strings(event.get(part)).items()}
    if name == "ExitPlanMode":
        path = fields.get("filePath") or fields.get("planFilePath") or fields.get("plan_path")
        if not path and "plan_filename" in fields and "GEMINI_PLANS_DIR" in os.environ:
            path = os.path.join(os.environ["GEMINI_PLANS_DIR"], fields["plan_filename"])
        stated = fields.get("plan")
    else:
        effect, paths = tools.describe(name, event.get("input"))
        paths = event["files"] if isinstance(event.get("files"), list) and event["files"] else paths
        path = next(filter(_in_plans_folder, map(str, paths)), None)
        if not path or effect not in ("edit", "create"):  # reading a plan doesn't make it this session's
            return None
        stated = fields.get("content") if name == "Write" else None
    if path:
        path = os.path.join(str(event.get("cwd") or root), os.path.expanduser(path.replace("\0", "")))
    on_disk = read(path) if path and live else None
    body = stated or on_disk if name == "ExitPlanMode" else on_disk or stated
    return {"kind": "plan", "text": body, "path": path, "at": event.get("at")} if body else None


def _strings(value: object) -> dict[str, str]:
    return {k: v for k, v in value.items() if isinstance(v, str)} if isinstance(value, dict) else {}


def _in_plans_folder(path: str) -> bool:
    *folders, name = path.replace("\\", "/").split("/")
    if not name.lower().endswith(".md") or "plans" not in folders:
        return False
    # Only Gemini nests its plans; the others' folders can also hold whole worktrees.
    return ".gemini" in folders or "/".join(folders[-2:]) in _PLAN_FOLDERS


def read(path: str) -> str | None:
    """A plan file's text, if it is still there. A link could lead to anything, so it isn't followed."""
    if os.path.islink(path) or not os.path.isfile(path):
        return None
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(_MOST_BYTES)
