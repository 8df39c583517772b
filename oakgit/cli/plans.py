"""plans."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

import typer

from oakgit import api
from oakgit.api import Filter, Page, Plan, Shared
from oakgit.cli.filters import filtered
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Limit, Offset, Session, example
from oakgit.cli.output import emit, fate, next_page, paint, paint_id, paint_status, safe
from oakgit.cli.transitions import plain
from oakgit.parsing import local_day

app = typer.Typer()
plans = typer.Typer(invoke_without_command=True)
app.add_typer(plans, name="plans")

Id = Annotated[str, typer.Argument(help="A plan's id, or the start of it.")]
_NONE_YET = "No plans. Your agents' are captured as they write them; `oak plans add FILE` adds one."


@plans.callback(epilog=example("oak plans --status active", "oak plans share p-4f2a"))
@plans.command("list", epilog=example("oak plans list --from-session 5b1e"))
@filtered(without=("types", "include_resolved"), status="all")
def list_plans(where: Filter | None, context: typer.Context, limit: Limit = 20, offset: Offset = 0) -> None:
    """List the team's plans and your private ones."""

    def lines(found: Page[Plan]) -> Iterator[str]:
        for plan in found.results:
            yield from _heading(plan)
        if not found.total:
            yield "No plan matches." if where else _NONE_YET
        yield from next_page(found.total, offset + len(found.results))

    if not context.invoked_subcommand:
        found = api.list_plans(open_store(), where, limit=limit, offset=offset)
        emit(found, lines)


@plans.command(epilog=example("oak plans show p-4f2a"))
def show(id: Id) -> None:
    """Show a plan."""
    emit(api.show_plan(open_store(), id), lambda plan: [*_heading(plan), "", safe(plan.body)])


@plans.command(epilog=example("oak plans add docs/migration.md"))
def add(
    file: Annotated[str, typer.Argument(help="A markdown file.")],
    title: Annotated[str | None, typer.Option(help="By default, its heading.")] = None,
    session: Session = None,
) -> None:
    """Commit a file as a plan."""
    emit(api.add_plan(open_store(), file, title=title, session=session), shared_lines)


@plans.command(epilog=example("oak plans share p-4f2a"))
def share(id: Id) -> None:
    """Commit a private plan to oak/plans."""
    emit(api.share_plan(open_store(), id), shared_lines)


@plans.command(epilog=example("oak plans refresh p-4f2a"))
def refresh(id: Id) -> None:
    """Read a plan's source file again."""
    emit(api.refresh_plan(open_store(), id), _heading)


def _add_transition(name: str, status: str, done: str, summary: str) -> None:
    movable = ("done", "abandoned") if status == "active" else "active"
    move = partial(api.move_plans, status=status)
    command = plain(move, done, without=("types", "include_resolved"), status=movable)
    plans.command(name, help=summary, epilog=example(f"oak plans {name} p-4f2a"))(command)


_add_transition("done", "done", "finished", "Mark plans as done.")
_add_transition("abandon", "abandoned", "abandoned", "Give plans up.")
_add_transition("reopen", "active", "reopened", "Make plans active again.")


def shared_lines(shared: Shared) -> Iterator[str]:
    yield f"{paint_id(shared.id)}  {paint(shared.title, bold=True)}"
    yield f"    {safe(shared.path)} · {fate(shared.commit, shared.waiting)}"


def _heading(plan: Plan) -> Iterator[str]:
    yield f"{paint_id(plan.id)}  {paint(plan.title, bold=True)}"
    facts = [local_day(plan.created), paint_status(plan.status), safe(plan.path or "private")]
    yield "    " + " · ".join(filter(None, [*facts, plan.session and f"session {safe(plan.session[:8])}"]))
