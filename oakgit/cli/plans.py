"""plans."""

from typing import Annotated, Unpack

from typer import Argument, Option

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.filters import filtered
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Limit, Offset, Session, Text
from oakgit.cli.output import commit_state, emit, paint, paint_id, paint_status, safe, say, say_next_page
from oakgit.cli.transitions import ChangeOptions, Ids, chosen, report
from oakgit.parsing import local_day

app = Commands()
plans = app.group("plans")

Id = Annotated[str, Argument(help="A plan's id, or the start of it.")]
_NONE_YET = "No plans. Your agents' are captured as they write them; `oak plans add FILE` adds one."


@plans.listing("oak plans --status active", "oak plans share p-4f2a")
@filtered(without=("types", "include_resolved"), status="all")
def list_plans(where: "api.Filter | None", limit: Limit = 20, offset: Offset = 0) -> None:
    """List the team's plans and your private ones."""
    found = emit(api.list_plans(open_store(), where, limit=limit, offset=offset))
    for plan in found.results:
        _say_heading(plan)
    if not found.total:
        say("No plan matches." if where else _NONE_YET)
    say_next_page(found.total, offset + len(found.results))


@plans.add("oak plans show p-4f2a")
def show(id: Id) -> None:
    """Show a plan."""
    plan = emit(api.show_plan(open_store(), id))
    _say_heading(plan)
    say("", safe(plan.body))


@plans.add("oak plans add docs/migration.md")
def add(
    file: Annotated[str, Argument(help="A markdown file.")],
    title: Annotated[Text, Option(help="By default, its heading.")] = None,
    session: Session = None,
) -> None:
    """Commit a file as a plan."""
    report_shared(api.add_plan(open_store(), file, title=title, session=session))


@plans.add("oak plans share p-4f2a")
def share(id: Id) -> None:
    """Commit a private plan to oak/plans."""
    report_shared(api.share_plan(open_store(), id))


@plans.add("oak plans refresh p-4f2a")
def refresh(id: Id) -> None:
    """Read a plan's source file again."""
    _say_heading(emit(api.refresh_plan(open_store(), id)))


def _add_transition(name: str, status: str, done: str, summary: str) -> None:
    @plans.add(f"oak plans {name} p-4f2a", name=name, help=summary)
    @filtered(
        without=("types", "include_resolved"), status="done,abandoned" if status == "active" else "active"
    )
    def transition(where: "api.Filter | None", ids: Ids = None, **change: Unpack[ChangeOptions]) -> None:
        report(done, api.move_plans(open_store(), chosen(ids, where), status, **change))


_add_transition("done", "done", "finished", "Mark plans as done.")
_add_transition("abandon", "abandoned", "abandoned", "Give plans up.")
_add_transition("reopen", "active", "reopened", "Make plans active again.")


def report_shared(shared: "api.Shared") -> None:
    emit(shared)
    say(f"{paint_id(shared.id)}  {paint(shared.title, bold=True)}")
    say(f"    {safe(shared.path)} · {commit_state(shared.commit, shared.waiting)}")


def _say_heading(plan: "api.Plan") -> None:
    say(f"{paint_id(plan.id)}  {paint(plan.title, bold=True)}")
    facts = [local_day(plan.created), paint_status(plan.status), safe(plan.path or "private")]
    say("    " + " · ".join(filter(None, [*facts, plan.session and f"session {safe(plan.session[:8])}"])))
