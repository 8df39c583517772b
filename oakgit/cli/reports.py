"""report, agent and schedule."""

from typing import Annotated

from typer import Argument, Exit, Option

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Text
from oakgit.cli.output import commit_state, emit, local_time, paint, paint_id, safe, say, section

app = Commands()
agent = app.group("agent", "Run a report, as OAK spells it.", "oak agent run usage-report")
schedule = app.group("schedule")

Task = Annotated[str, Argument(help="A report's name, or `consolidate`.")]


@app.add("oak report", "oak report usage-report --since 30d")
@agent.add("oak agent run usage-report", name="run")
def report(
    name: Annotated[Text, Argument(help="Leave it out to list the reports.")] = None,
    since: Annotated[Text, Option(metavar="AGE", help="Only since 30d ago, or a date.")] = None,
    only_print: Annotated[bool, Option("--print", help="Print it, and write nothing.")] = False,
) -> None:
    """Write a report to oak/insights, and commit it."""
    if name is None:
        list_reports()
    elif only_print:
        made = emit(api.make_report(open_store(), name, since=since))
        say(safe(made.markdown.rstrip()))
    else:
        made = emit(api.run_report(open_store(), name, since=since))
        say(f"{paint(made.path, bold=True)} · {commit_state(made.commit, made.waiting)}")
        section("\nFindings", map(safe, made.findings))
        section("\nRecommendations", (safe(markdown.replace("\\", "")) for markdown in made.recommendations))


@agent.add("oak agent list", name="list")
def list_reports() -> None:
    """List the reports."""
    for kind in emit(api.list_reports(open_store())).results:
        say(f"{paint_id(kind.name.ljust(25))} {kind.about}")
        say(*(paint(f"    {file}", dim=True) for file in kind.files))


@schedule.listing("oak schedule", 'oak schedule add usage-report "0 9 * * 1"')
def list_schedules() -> None:
    """List what runs on a schedule: reports and consolidation."""
    _list(api.list_schedules(open_store()))


@schedule.add('oak schedule add usage-report "0 9 * * 1"', "oak schedule add consolidate @weekly")
def add(
    task: Task,
    when: Annotated[str, Argument(help="A cron expression, in local time.")] = "",
    cron: Annotated[str, Option(help="The same, as an option.")] = "",
) -> None:
    """Schedule a task, or change when it runs."""
    _list(api.add_schedule(open_store(), task, when or cron))


@schedule.add("oak schedule disable consolidate")
def disable(task: Task) -> None:
    """Turn a schedule off."""
    _list(api.enable_schedule(open_store(), task, enabled=False))


@schedule.add("oak schedule enable consolidate")
def enable(task: Task) -> None:
    """Turn a schedule on."""
    _list(api.enable_schedule(open_store(), task))


@schedule.add("oak schedule remove usage-report")
def remove(task: Task) -> None:
    """Remove a schedule."""
    _list(api.remove_schedule(open_store(), task))


@schedule.add("oak schedule run-due")
def run_due(
    all: Annotated[bool, Option("--all", help="Run every enabled task, due or not.")] = False,
) -> None:
    """Run what is due. Its output waits for `oak commit`."""
    runs = emit(api.run_due(open_store(), everything=all)).results
    for run in runs:
        say(f"{paint_id(run.task)} {run.status}: {safe(run.result)}")
    if not runs:
        say("Nothing is due.")
    if any(run.status == "failed" for run in runs):
        raise Exit(1)


def _list(found: "api.Page[api.Schedule]") -> None:
    for one in emit(found).results:
        coming = f"next {local_time(one.next_run)}" if one.enabled else paint("disabled", "yellow")
        last = f"last ran {local_time(one.last_run)} ({one.last_status})" if one.last_run else "not run yet"
        say(f"{paint_id(one.task)}  {safe(one.description)}", f"    {safe(one.cron)} · {coming} · {last}")
    if not found.results:
        say("Nothing is scheduled. `oak schedule add` schedules a report.")
