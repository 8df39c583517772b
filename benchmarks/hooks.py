"""Time each kind of hook against a bare Python and against `oak search`.

python benchmarks/hooks.py DATA [--records N] [--rounds N]
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

OAK = str(Path(sys.executable).with_name("oak"))


def run(folder: Path, *command: str, stdin: str = "") -> tuple[float, float, str]:
    """Wall seconds, CPU seconds and output."""
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run(
        command, cwd=folder, input=stdin, check=True, capture_output=True, text=True
    ).stdout
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, output


def fill(folder: Path, data: Path, count: int) -> list[str]:
    """Bug reports as memories, one in five a gotcha with a file of its own. Gives their titles."""
    with (data / "retrieval/bugs-titanium/corpus.jsonl").open(encoding="utf-8") as corpus:
        reports = list(islice(cycle(map(json.loads, corpus)), count))
    for number, report in enumerate(reports):
        texts = {f"src/part{number}.py": f"def part():\n    return {number}\n"} if number % 5 == 0 else {}
        header = f"id: m-{number:06}\n" + "".join(f"type: gotcha\nfiles: [{path}]\n" for path in texts)
        body = " ".join(report["text"].split()[:80])
        texts[f"oak/memories/{number // 500}/{number}.md"] = (
            f"---\n{header}---\n# {report['title']}\n\n{body}\n"
        )
        for path, text in texts.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
    run(folder, "git", "init")
    run(folder, "git", "add", ".")
    run(
        folder,
        "git",
        "-c",
        "user.name=Benchmark",
        "-c",
        "user.email=benchmark@example.com",
        "commit",
        "-m",
        "Notes",
    )
    return [report["title"] for report in reports]


def payloads(number: int, title: str) -> dict[str, dict[str, object]]:
    """One short session."""

    def call(event: str, tool: str, **arguments: str) -> dict[str, object]:
        id = f"{event}-{arguments}"
        result = {"stdout": "collected 40 items\n" * 40}
        return {
            "hook_event_name": event,
            "tool_name": tool,
            "tool_use_id": id,
            "tool_input": arguments,
            "tool_response": result,
        }

    return {
        "session start": {"hook_event_name": "SessionStart", "source": "startup"},
        "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": title},
        "before a tool": call("PreToolUse", "Bash", command="pytest -q tests"),
        "after a command": call("PostToolUse", "Bash", command="pytest -q tests"),
        "a file with no gotcha": call("PostToolUse", "Read", file_path="README.md"),
        "a file with a gotcha": call("PostToolUse", "Read", file_path=f"src/part{5 * number + 5}.py"),
        "end of a turn": {"hook_event_name": "Stop", "last_assistant_message": "The tests pass."},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    times: dict[str, list[tuple[float, float, str]]] = {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary)
        titles = fill(folder, options.data, options.records)
        run(folder, OAK, "search", "anything")
        run(folder, OAK, "team", "start")
        for number in range(options.rounds):
            title = titles[5 * number + 1].replace('"', "")
            timed = {"python -c pass": run(folder, sys.executable, "-c", "pass")}
            timed["oak search"] = run(folder, OAK, "search", "--", title)
            for name, payload in payloads(number, title).items():
                stdin = json.dumps(payload | {"session_id": f"session-{number}", "cwd": temporary})
                timed[name] = run(folder, OAK, "hook", "claude-code", stdin=stdin)
            for name, result in timed.items():
                times.setdefault(name, []).append(result)
            time.sleep(0.5)  # for what the end of a turn left running

    wall = {name: statistics.median(result[0] for result in results) for name, results in times.items()}
    cpu = {name: statistics.median(result[1] for result in results) for name, results in times.items()}
    print(f"{options.records:,} records, medians of {options.rounds}; the ratios are of CPU time")
    print(f"{'':24}{'wall ms':>8}{'CPU ms':>8}{'python':>8}{'search':>8}{'spoke':>8}")
    for name, results in times.items():
        ratios = f"{cpu[name] / cpu['python -c pass']:8.2f}{cpu[name] / cpu['oak search']:8.2f}"
        spoke = sum(bool(result[2]) for result in results)
        print(f"{name:24}{wall[name] * 1000:8.1f}{cpu[name] * 1000:8.1f}{ratios}{spoke:8}")


if __name__ == "__main__":
    main()
