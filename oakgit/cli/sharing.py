"""merge, propose, news and remote."""

from collections.abc import Iterator
from typing import Annotated

import typer

from oakgit import api
from oakgit.api import Page
from oakgit.cli.invocation import open_store
from oakgit.cli.options import DryRun, example
from oakgit.cli.output import emit, local_time, note, paint, safe
from oakgit.cli.review import change_lines
from oakgit.errors import OakError
from oakgit.prose import counted

app = typer.Typer()
remote = typer.Typer(rich_markup_mode=None, no_args_is_help=True, epilog=example("oak remote list"))
app.add_typer(remote, name="remote", help="Follow other repositories' knowledge, read-only.")

Name = Annotated[str, typer.Argument(help="What `--repo` calls it.")]


@app.command(epilog=example("oak merge", "oak merge --install"))
def merge(
    install: Annotated[
        bool | None, typer.Option("--install/--uninstall", help="Have git do this itself, in this clone.")
    ] = None,
    files: Annotated[tuple[str, str, str, str] | None, typer.Option("--driver", hidden=True)] = None,
    dry_run: DryRun = False,
) -> None:
    """Settle conflicted records, field by field."""
    if files:
        try:
            notes = api.run_merge_driver(*files)
        except OakError as error:  # git then merges the files as they are
            notes = [str(error)]
        for text in notes:
            note(f"oak: {files[-1]}: {text}")
    elif install is not None:
        done = "Git now settles records in this clone as `oak merge` does." if install else "Removed."
        emit(api.install_driver(open_store(), remove=not install), lambda _: [done])
    else:
        merged = api.merge(open_store(quiet=True), dry_run=dry_run)
        emit(merged, lambda result: _merge_lines(result, dry_run))
        if merged.left:
            raise typer.Exit(1)


@app.command(epilog=example("oak propose --push"))
def propose(
    branch: Annotated[str | None, typer.Option("--branch", "-b", help="The new branch's name.")] = None,
    onto: Annotated[str | None, typer.Option(help="The remote branch, if not the default one.")] = None,
    push: Annotated[bool, typer.Option("--push", help="Push the branch too.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Put unpushed knowledge on a branch for review."""
    made = api.propose(open_store(), branch=branch, onto=onto, push=push, dry_run=dry_run)
    emit(made, _proposal_lines)


@app.command(epilog=example("oak news", "oak news --since v2.0"))
def news(
    since: Annotated[str | None, typer.Option(metavar="REV", help="Since a revision instead.")] = None,
) -> None:
    """Show the knowledge that the last pull brought."""
    emit(api.news(open_store(), since=since), _news_lines)


@remote.command(epilog=example("oak remote add platform git@example.com:acme/platform.git"))
def add(
    name: Name,
    url: Annotated[str, typer.Argument(help="As for `git clone`.")],
    branch: Annotated[str | None, typer.Option("--branch", "-b", help="If not its default branch.")] = None,
) -> None:
    """Follow a repository, and fetch its knowledge."""
    emit(api.add_remote(open_store(), name, url, branch=branch), _remote_lines)


@remote.command("list", epilog=example("oak remote list"))
def listed() -> None:
    """List the repositories that this clone follows."""
    emit(api.list_remotes(open_store()), _remotes_lines)


@remote.command(epilog=example("oak remote sync"))
def sync(names: Annotated[list[str] | None, typer.Argument(help="By default, all.")] = None) -> None:
    """Fetch their latest knowledge."""
    synced = api.sync_remotes(open_store(), names)
    emit(synced, _remotes_lines)
    if errors := [each.error for each in synced.results if each.error]:
        raise OakError("\n".join(errors))


@remote.command(epilog=example("oak remote remove platform"))
def remove(name: Name) -> None:
    """Stop following a repository."""
    emit(api.remove_remote(open_store(), name), lambda gone: [f"Removed {gone.name}."])


def _merge_lines(merged: api.Merged, dry_run: bool) -> Iterator[str]:
    settled = paint("Would settle" if dry_run else "Settled", "green")
    for lead, conflicts in ((settled, merged.settled), (paint("Left for you", "red"), merged.left)):
        for conflict in conflicts:
            yield f"{lead} {safe(conflict.path)}"
            yield from (f"  {safe(text)}" for text in conflict.notes)
    if not merged.settled and not merged.left:
        yield "No record is in conflict."
    if merged.others:
        yield f"Still in conflict, and not records: {safe(', '.join(merged.others))}"
    elif merged.next and not merged.left and not dry_run:
        yield f"Next: `{merged.next}`"


def _proposal_lines(made: api.BranchProposal) -> Iterator[str]:
    if made.branch is None:
        yield f"Nothing to propose: no knowledge is waiting or unpushed that {safe(made.base)} lacks."
        if made.moved and not made.dry_run:
            yield "It has what was waiting here, which has left the working tree and comes back with a pull."
        return
    branch = paint(made.branch, bold=True)
    if made.paths:
        verb = "Would put" if made.dry_run else "Put"
        yield f"{verb} {counted(len(made.paths), 'file')} on {branch}, for {safe(made.base)}:"
        yield from (f"  {safe(path)}" + "  (was waiting)" * (path in made.moved) for path in made.paths)
    else:
        yield f"Nothing new: it is all on {branch} already."
    if made.dry_run:
        return
    if made.moved:
        yield f"What was waiting has left the working tree for {branch}, and comes back with the pull."
    if made.driven:
        yield (
            f"Your own branch keeps {len(made.driven)} of these, and this clone now merges those with oak's "
            "driver,\nso that `git pull --rebase` is clean after a squash. "
            "`oak merge --uninstall` undoes that."
        )
    yield f"Pushed {branch}: open a pull request for it." if made.pushed else "Next: `oak propose --push`"


def _news_lines(found: api.News) -> Iterator[str]:
    if not (found.before and found.after):
        yield "This branch has had no pull yet. `oak news --since REV` compares with a revision."
        return
    lead = f"The pull of {local_time(found.at)}" if found.at else "History"
    count = len(found.added) + len(found.changed)
    brought = f"changed {counted(count, 'record')}:" if count else "brought no knowledge."
    yield f"{lead} ({found.before[:7]}..{found.after[:7]}) {brought}"
    yield from change_lines((*found.added, *found.changed))


def _remote_lines(each: api.Remote) -> Iterator[str]:
    state = f"{counted(each.records, 'record')}, synced {each.synced}" if each.commit else "not fetched"
    address = f"{each.url} ({each.branch})" if each.branch else each.url
    yield f"{paint(each.name, 'cyan')}  {safe(address)}  {state}"


def _remotes_lines(found: Page[api.Remote]) -> list[str]:
    lines = [line for each in found.results for line in _remote_lines(each)]
    return lines or ["No repository is followed. `oak remote add NAME URL` adds one."]
