"""status, commit and restore."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from oakgit import api
from oakgit.api import Committed, Pending, Restored, Status
from oakgit.cli.invocation import open_store
from oakgit.cli.options import DryRun, example
from oakgit.cli.output import abridged, emit, paint, paint_id, safe, section
from oakgit.prose import counted

app = typer.Typer()

_NOUNS = {"backlog": "backlog item", "feedback": "rating", "source": "source document"}


@app.command(epilog=example("oak status"))
def status() -> None:
    """Show what waits, is lost, is unpushed or is broken."""
    emit(api.status(open_store(quiet=True)), _status_lines)


@app.command(epilog=example("oak commit", "oak commit --stage"))
def commit(
    stage: Annotated[bool, typer.Option("--stage", help="Only stage them, for your own commit.")] = False,
    split: Annotated[
        bool, typer.Option("--split", help="Separate code that was amended into a commit of oak's.")
    ] = False,
) -> None:
    """Commit the writes that wait."""
    committed = api.commit(open_store(), stage=stage, split=split)
    emit(committed, _staged_lines if stage else _split_lines if split else _commit_lines)
    if committed.waiting and not stage:
        raise typer.Exit(1)


@app.command(epilog=example("oak restore", "oak restore m-7k2q --dismiss"))
def restore(
    ids: Annotated[list[str] | None, typer.Argument(help="Only the writes of these records.")] = None,
    everything: Annotated[bool, typer.Option("--all", hidden=True)] = False,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Stop listing them instead.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Replay writes lost to a reset, clean or dropped branch."""
    emit(api.restore(open_store(), ids, dismiss=dismiss, dry_run=dry_run), _restore_lines)


def _status_lines(status: Status) -> Iterator[str]:
    yield f"On {safe(status.branch or 'a detached HEAD')}"
    for kind, counts in sorted(status.records.items(), key=lambda item: item[0] != "memory"):
        split = ", ".join(f"{count:,} {safe(state)}" for state, count in counts.items())
        yield f"{counted(sum(counts.values()), _NOUNS.get(kind, kind))}: {split}"
    if status.left_out:
        hidden = counted(status.left_out, "record")
        yield f"This sparse checkout leaves out {hidden}. Run `git sparse-checkout add oak`."
    elif not status.records:
        yield 'No records yet. `oak remember "…"` writes the first.'
    yield from _section("Waiting", "`oak commit` commits them", _writes(status.waiting))
    yield from _section(
        "Lost", "`oak restore` replays them, `oak restore --dismiss` lets them go", _writes(status.lost)
    )
    yield from _section("Stashed", "`git stash pop` brings them back", _writes(status.stashed))
    amended = [
        f"{paint(each.commit[:7], 'yellow')}  {safe(each.subject)}  also changes {safe(each.paths[0])}"
        + (f" and {len(each.paths) - 1} more" if each.paths[1:] else "")
        for each in status.amended
    ]
    yield from _section("Code in oak's commits", "`oak commit --split` separates the two", amended)
    yield from _section(
        "Moved by a fix commit", "`oak commit` puts that in their files", list(map(paint_id, status.fixed))
    )
    unpushed = [f"{paint(commit.commit[:7], 'yellow')}  {safe(commit.subject)}" for commit in status.unpushed]
    yield from _section("Unpushed", "`git push` or `oak propose` shares them", unpushed)
    problems = [safe(f"{problem.path}:{problem.line}: {problem.message}") for problem in status.problems]
    yield from _section("Problems", "`oak check` looks further", problems)


def _commit_lines(committed: Committed) -> Iterator[str]:
    yield from (f"Committed {line}" for line in _writes(committed.committed))
    yield from (f"Still waiting: {line}" for line in _writes(committed.waiting))
    if not committed.committed and not committed.waiting:
        yield "Nothing is waiting."


def _staged_lines(committed: Committed) -> Iterator[str]:
    yield from (f"Staged {safe(path)}" for path in committed.staged)
    for write in committed.waiting:
        yield f"Not in this commit: {safe(' '.join(write.paths))}. `git add` it for the next one."


def _split_lines(committed: Committed) -> Iterator[str]:
    for each in committed.separated:
        yield f"Moved {counted(len(each.paths), 'file')} from {each.commit[:7]} to a separate commit."
    if not committed.separated:
        yield "No unpushed commit of oak's holds code."


def _restore_lines(restored: Restored) -> Iterator[str]:
    verb = "dismiss" if restored.dismissed else "restore"
    lead = f"Would {verb}" if restored.dry_run else "Dismissed" if restored.dismissed else "Restored"
    yield from (f"{lead} {line}" for line in _writes(restored.results))
    if not restored.results:
        yield "Nothing is lost."


def _writes(writes: Sequence[Pending]) -> list[str]:
    return [
        f"{paint_id(write.id or write.paths[0])}  {safe(write.subject)}"
        + (paint(f"  ({write.reason or 'queued'})", dim=True) if write.reason or write.queued else "")
        for write in writes
    ]


def _section(heading: str, advice: str, lines: list[str]) -> list[str]:
    return section(f"\n{paint(heading, bold=True)} {paint(f'({advice})', dim=True)}", abridged(lines))
