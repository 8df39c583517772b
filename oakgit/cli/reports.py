"""report, agent and schedule."""

from collections.abc import Iterator
from typing import Annotated

import typer

from oakgit import api
from oakgit.api import Page, Report
from oakgit.cli.invocation import open_store
from oakgit.cli.options import example
from oakgit.cli.output import emit, fate, local_time, paint, paint_id, safe

app = typer.Typer()
agent = typer.Typer(
    no_args_is_help=True, help="Run a report, as OAK spells it.", epilog=example("oak agent run usage-report")
)
schedule = typer.Typer(invoke_without_command=True)
app.add_typer(agent, name="agent")
app.add_typer(schedule, name="schedule")

Task = Annotated[str, typer.Argument(help="A report's name, or `consolidate`.")]


@app.command(epilog=example("oak report", "oak report usage-report --since 30d"))
@agent.command("run", epilog=example("oak agent run usage-report"))
def report(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list the reports.")] = None,
    since: Annotated[str | None, typer.Option(metavar="AGE", help="Only since 30d ago, or a date.")] = None,
    only_print: Annotated[bool, typer.Option("--print", help="Print it, and write nothing.")] = False,
) -> None:
    """Write a report to oak/insights, and commit it."""
    if name is None:
        list_reports()
    elif only_print:
        made = api.make_report(open_store(), name, since=since)
        emit(made, lambda _: [safe(made.markdown.rstrip())])
    else:
        emit(api.run_report(open_store(), name, since=since), _report_lines)


@agent.command("list", epilog=example("oak agent list"))
def list_reports() -> None:
    """List the reports."""

    def lines(kinds: Page[api.ReportKind]) -> Iterator[str]:
        for kind in kinds.results:
            yield f"{paint_id(kind.name.ljust(25))} {kind.about}"
            yield from (paint(f"    {file}", dim=True) for file in kind.files)

    emit(api.list_reports(open_store()), lines)


@schedule.callback(epilog=example('oak schedule add usage-report "0 9 * * 1"'))
@schedule.command("list", epilog=example("oak schedule list"))
def list_schedules(context: typer.Context) -> None:
    """List what runs on a schedule: reports and consolidation."""
    if not context.invoked_subcommand:
        emit(api.list_schedules(open_store()), _schedule_lines)


@schedule.command(
    epilog=example('oak schedule add usage-report "0 9 * * 1"', "oak schedule add consolidate @weekly")
)
def add(
    task: Task,
    when: Annotated[str, typer.Argument(help="A cron expression, in local time.")] = "",
    cron: Annotated[str, typer.Option(help="The same, as an option.")] = "",
) -> None:
    """Schedule a task, or change when it runs."""
    emit(api.add_schedule(open_store(), task, when or cron), _schedule_lines)


@schedule.command("enable", help="Turn a schedule on.", epilog=example("oak schedule enable consolidate"))
@schedule.command("disable", help="Turn a schedule off.", epilog=example("oak schedule disable consolidate"))
def switch(context: typer.Context, task: Task) -> None:
    enabled = context.info_name == "enable"
    emit(api.enable_schedule(open_store(), task, enabled=enabled), _schedule_lines)


@schedule.command(epilog=example("oak schedule remove usage-report"))
def remove(task: Task) -> None:
    """Remove a schedule."""
    emit(api.remove_schedule(open_store(), task), _schedule_lines)


@schedule.command(epilog=example("oak schedule run-due"))
def run_due(
    everything: Annotated[bool, typer.Option("--all", help="Run every enabled task, due or not.")] = False,
) -> None:
    """Run what is due. Its output waits for `oak commit`."""

    def lines(runs: Page[api.Run]) -> Iterator[str]:
        for run in runs.results:
            yield f"{paint_id(run.task)} {run.status}: {safe(run.result)}"
        if not runs.results:
            yield "Nothing is due."

    runs = api.run_due(open_store(), everything=everything)
    emit(runs, lines)
    if any(run.status == "failed" for run in runs.results):
        raise typer.Exit(1)


def _report_lines(made: Report) -> Iterator[str]:
    yield f"{paint(made.path, bold=True)} · {fate(made.commit, made.waiting)}"
    advice = [markdown.replace("\\", "") for markdown in made.recommendations]
    for heading, items in (("Findings", made.findings), ("Recommendations", advice)):
        if items:
            yield f"\n{heading}"
            yield from (f"  {safe(item)}" for item in items)


def _schedule_lines(found: Page[api.Schedule]) -> Iterator[str]:
    for one in found.results:
        coming = f"next {local_time(one.next_run)}" if one.enabled else paint("disabled", "yellow")
        last = f"last ran {local_time(one.last_run)} ({one.last_status})" if one.last_run else "not run yet"
        yield f"{paint_id(one.task)}  {safe(one.description)}"
        yield f"    {safe(one.cron)} · {coming} · {last}"
    if not found.results:
        yield "Nothing is scheduled. `oak schedule add` schedules a report."
