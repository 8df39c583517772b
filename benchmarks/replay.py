"""Whether an agent is told the memories that it needs, on real tasks replayed through `oak hook`.

    python benchmarks/replay.py DATA [REPOSITORIES] [--every N] [--project NAME] [--quick]

DATA/replay holds NAME.tasks.jsonl for each project: a task's `prompt`, the commit `base` that it began
from, the `files` that it changed, and the ids of the Mulch notes that it went on to cite (`needed`).
REPOSITORIES holds a clone of each project, called NAME; by default it is DATA/repositories.

Some projects commit a task's notes ahead of its code, so `base` already has them, and they cite what the
task needed. Each task is therefore played twice, the second time without the notes that it wrote itself.
"""

import argparse
import json
import re
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta
from pathlib import Path

from harness import OAK, run

CHATTER = Path(__file__).with_name("sets") / "chatter.txt"
LONG_TASK = 300  # characters
FOREIGN_TASKS = 40  # from each source
OWN_MINUTES = 5  # a note written this shortly before `base` is taken for the task's own
TOLD = re.compile(r"(?m)^- \[(mx-[0-9a-f]{6}).{80}")  # an id and a few words are not enough


@dataclass(frozen=True)
class Played:
    recall: float
    notes: int
    tokens: float
    seconds: float
    """The time that all of the task's hooks took."""


class Project:
    def __init__(self, clone: Path, root: Path) -> None:
        self.root, self.sessions = root, 0
        run(root, "git", "clone", "--quiet", "--shared", "--no-checkout", clone.resolve(), ".")
        (root / ".oak").mkdir()
        (root / ".oak/config.yaml").write_text("commit: manual\n")

    def go_to(self, task: dict) -> None:
        """Check out the task's base, with the notes as they stood there."""
        shutil.rmtree(self.root / "oak", ignore_errors=True)
        run(self.root, "git", "checkout", "--quiet", "--force", "-B", "replay", task["base"])
        run(self.root, OAK, "import", ".mulch/expertise")
        run(self.root, OAK, "reindex")

    def forget_own_notes(self, task: dict) -> None:
        base = datetime.fromisoformat(run(self.root, "git", "show", "-s", "--format=%cI").output.strip())
        for path in self.root.glob("oak/memories/*/*.md"):
            text = path.read_text()
            created = re.search(r"(?m)^created: \W?([\dT:-]+Z)", text)
            is_late = created and base - datetime.fromisoformat(created[1]) < timedelta(minutes=OWN_MINUTES)
            if (is_late or task["task"] in text) and not any(id in path.name for id in task["needed"]):
                path.unlink()
        run(self.root, OAK, "reindex")

    def session(self, events: list[dict]) -> tuple[str, float]:
        """All that the hooks add to one session, and the seconds that they take."""
        self.sessions += 1
        said, seconds = [], 0.0
        for event in events:
            payload = json.dumps({"session_id": f"replay-{self.sessions}", "cwd": str(self.root), **event})
            hook = run(self.root, OAK, "hook", "claude-code", stdin=payload)
            reply, seconds = hook.output, seconds + hook.seconds
            said += [json.loads(reply)["hookSpecificOutput"]["additionalContext"]] if reply.strip() else []
        return "\n".join(said), seconds

    def play(self, task: dict) -> Played:
        events = [{"hook_event_name": "SessionStart", "source": "startup"}, prompt(task["prompt"])]
        for tool in ("Read", "Edit"):
            for path in task["files"]:
                call = {"tool_name": tool, "tool_input": {"file_path": str(self.root / path)}}
                for name in ("PreToolUse", "PostToolUse"):
                    events.append({"hook_event_name": name, "tool_use_id": tool + path, **call})
        said, seconds = self.session([*events, {"hook_event_name": "SessionEnd", "reason": "exit"}])
        told, needed = set(TOLD.findall(said)), set(task["needed"])
        return Played(len(told & needed) / len(needed), len(told), len(said.encode()) / 4, seconds)

    def answered(self, prompts: list[str]) -> str:
        count = sum(bool(self.session([prompt(text)])[0]) for text in prompts)
        return f"{count} of {len(prompts)}"


def prompt(text: str) -> dict:
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}


def json_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def foreign_tasks(data: Path, tasks: dict[str, list[dict]]) -> Iterator[tuple[str, list[str]]]:
    """Long tasks by their source: the replayed projects, and other projects' bug reports."""
    texts = {name: [task["prompt"] for task in own] for name, own in tasks.items()}
    for path in sorted(data.glob("retrieval/bugs-*/queries.jsonl")):
        texts[path.parent.name] = [f"{each['text']}\n\n{each['body']}" for each in json_lines(path)]
    for name, prompts in texts.items():
        yield name, [text for text in prompts if len(text) >= LONG_TASK][:FOREIGN_TASKS]


def row(name: str, played: list[Played]) -> str:
    mean = Played(*map(statistics.mean, zip(*map(astuple, played), strict=True)))
    return (
        f"{name}, {len(played)} tasks: recall {mean.recall:.2f}, in {mean.notes:.1f} notes and "
        f"{mean.tokens:,.0f} tokens; hooks add {mean.seconds:.1f} s to a task"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("repositories", type=Path, nargs="?")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="play only every Nth task")
    parser.add_argument("--project", metavar="NAME", help="play only this project's tasks")
    parser.add_argument("--quick", action="store_true", help="play each task once, and no other prompts")
    options = parser.parse_args()
    options.repositories = options.repositories or options.data / "repositories"
    paths = sorted(options.data.glob("replay/*.tasks.jsonl"))
    tasks = {path.name.partition(".")[0]: json_lines(path) for path in paths}
    if options.project and options.project not in tasks:
        parser.error(f"{options.data} has no replay/{options.project}.tasks.jsonl")
    names = [options.project] if options.project else list(tasks)
    if missing := [name for name in names if not (options.repositories / name).exists()]:
        parser.error(f"{options.repositories} has no clone of {', '.join(missing)}")
    if not tasks:
        parser.error(f"{options.data} has no replay/*.tasks.jsonl")
    chatter = [line for line in CHATTER.read_text().splitlines() if not line.startswith("#")]

    whole: list[Played] = []
    earlier: list[Played] = []
    for name in names:
        own = tasks[name]
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            project, chosen = Project(options.repositories / name, Path(folder)), own[:: options.every]
            for task in chosen:
                project.go_to(task)
                whole.append(project.play(task))
                if not options.quick:
                    project.forget_own_notes(task)
                    earlier.append(project.play(task))
            print(row(name, whole[-len(chosen) :]), flush=True)
            if options.quick:
                continue
            print(" ", row("without their own notes", earlier[-len(chosen) :]))
            project.go_to(own[-1])
            print(f"  chatter that got a note: {project.answered(chatter)}")
            for source, prompts in foreign_tasks(options.data, tasks):
                if source != name:
                    print(f"  tasks from {source} that got a note: {project.answered(prompts)}", flush=True)
    print(row("All", whole))
    if earlier:
        print(" ", row("without their own notes", earlier))


if __name__ == "__main__":
    main()
