"""A session's private plans as rows: those that it wrote or, if it wrote none, its list of tasks."""

import json
import re
import sqlite3

from oakgit.journal import Event, JsonObject, labels
from oakgit.journal.events import LOOSE_PLANS
from oakgit.journal.journal import checksum
from oakgit.parsing import stamp
from oakgit.prose import shorten
from oakgit.sessions.database import put

TASK_TOOLS = ("TaskCreate", "TaskUpdate")

_TASK_LIST = "task list"
_TASK_ID = r'(?:Task #|"id": ")(\w+)'


def plan_id(session: str, source: str | None) -> str:
    from oakgit.records.model import new_id

    return new_id("plan", f"{session} {source or ''}")


def capture(db: sqlite3.Connection, session: str, batch: int | None, event: Event) -> None:
    """Save a new plan, or a newer text of the last plan from the same file."""
    text, path, at = event["text"], event.get("path"), stamp(event["at"])
    title = event.get("title") or labels.plan_title(text, path or "Plan")
    # Find the file's latest plan, and the id that a further one would get.
    id, plan, count = plan_id(session, path), JsonObject(), 1
    while later := _load(db, id):
        plan, count = later, count + 1
        id = plan_id(session, f"{path or ''} {count}")
    if plan.get("updated_at", at) > at:
        return
    # An agent may reuse a file for an unrelated plan. A refreshed or imported file is always the same plan.
    if plan and event["kind"] == "plan" and session != LOOSE_PLANS and not _is_revision(plan, title, text):
        db.execute("UPDATE captured_plans SET path = NULL WHERE id = ?", [plan["id"]])
        plan = {}
    plan = plan or {"id": id, "session_id": session, "prompt_batch_id": batch, "created_at": at}
    _save(db, plan | {"title": title, "content": text, "path": path, "updated_at": at})
    db.execute("DELETE FROM captured_plans WHERE id = ?", [plan_id(session, _TASK_LIST)])
    # OAK's queries look for a plan in the batch that produced it.
    db.execute(
        """UPDATE prompt_batches SET source_type = 'plan', plan_file_path = ?, plan_content = ?,
        classification = iif(classified_by IS NULL, 'plan', classification) WHERE id = ?""",
        [path, text, plan["prompt_batch_id"]],
    )


def _is_revision(plan: JsonObject, title: str, text: str) -> bool:
    """Whether a text is a new version of a plan, by how much of the shorter one's wording the other has."""
    old, new = (_trigrams(each) for each in (plan["content"], text))
    shared = len(old & new) / min(len(old), len(new)) if old and new else float(title == plan["title"])
    carries_on = title == plan["title"] and plan["status"] == "active"
    return shared >= 0.5 or (carries_on and shared > 0)


def _trigrams(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[^\W\d]{2,}", text.lower())
    return {tuple(words[start : start + 3]) for start in range(len(words) - 2)}


def set_status(db: sqlite3.Connection, session: str, event: Event) -> None:
    id = event.get("key") or plan_id(session, event.get("path"))
    db.execute("UPDATE captured_plans SET status = ?, status_by = 'user' WHERE id = ?", [event["status"], id])


def from_tasks(db: sqlite3.Connection, session: str) -> None:
    """Make a plan of the session's tasks, if it wrote no other. It is done when they all are."""
    id = plan_id(session, _TASK_LIST)
    if db.execute("SELECT 1 FROM captured_plans WHERE session_id = ? AND id != ?", [session, id]).fetchone():
        return
    query = "SELECT * FROM activities WHERE session_id = ? AND tool_name IN (?, ?) AND success ORDER BY id"
    calls = db.execute(query, [session, *TASK_TOOLS]).fetchall()
    tasks = _tasks(calls)
    if not tasks:
        db.execute("DELETE FROM captured_plans WHERE id = ?", [id])
        return
    title = shorten(f"Tasks: {'; '.join(str(task['subject']) for task in tasks.values())}", 120)
    plan = _load(db, id) | {"id": id, "session_id": session, "prompt_batch_id": calls[0]["prompt_batch_id"]}
    plan |= {"created_at": calls[0]["timestamp"], "updated_at": calls[-1]["timestamp"], "title": title}
    plan["content"] = f"# {title}\n\n" + "".join(_line(number, task) for number, task in tasks.items())
    if not plan.get("status_by"):
        plan["status"] = "done" if all(map(_is_done, tasks.values())) else "active"
    _save(db, plan)


def _load(db: sqlite3.Connection, id: str) -> JsonObject:
    return dict(db.execute("SELECT rowid, * FROM captured_plans WHERE id = ?", [id]).fetchone() or {})


def _save(db: sqlite3.Connection, plan: JsonObject) -> None:
    put(db, "captured_plans", plan | {"text_key": checksum(plan["id"], plan["title"], plan["content"])})


def _tasks(calls: list[sqlite3.Row]) -> dict[str, JsonObject]:
    """Each task by its number, as these calls left it. `after` has the numbers of those that block it."""
    tasks: dict[str, JsonObject] = {}
    for call in calls:
        fields = json.loads(call["tool_input"] or "null")
        if not isinstance(fields, dict):
            continue
        number = str(fields.get("taskId"))
        if call["tool_name"] == "TaskCreate" and fields.get("subject"):
            stated = re.search(_TASK_ID, call["tool_output_summary"] or "")
            tasks[stated[1] if stated else str(len(tasks) + 1)] = fields | {"after": []}
        elif number in tasks:
            tasks[number] |= fields | {
                "after": tasks[number]["after"] + _task_numbers(fields.get("addBlockedBy"))
            }
            for blocked in tasks.keys() & _task_numbers(fields.get("addBlocks")):
                tasks[blocked]["after"].append(number)
    return {number: task for number, task in tasks.items() if task.get("status") != "deleted"}


def _task_numbers(value: object) -> list[str]:
    return list(map(str, value)) if isinstance(value, list) else []


def _is_done(task: JsonObject) -> bool:
    return task.get("status") == "completed"


def _line(number: str, task: JsonObject) -> str:
    after = f" (after {', '.join(dict.fromkeys(task['after']))})" if task["after"] else ""
    detail = f": {task['description']}" if task.get("description") else ""
    words = f"Task {number}{after}. {task['subject']}{detail}".split()
    return f"- [{'x' if _is_done(task) else ' '}] {' '.join(words)}\n"
