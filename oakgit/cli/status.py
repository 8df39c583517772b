"""status, commit and restore."""

from collections.abc import Iterable
from typing import Annotated

from typer import Argument, Exit, Option

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.options import DryRun, Texts
from oakgit.cli.output import abridged, emit, paint, paint_id, safe, say, section, tally
from oakgit.prose import counted

app = Commands()

_NOUNS = {"backlog": "backlog item", "feedback": "rating", "source": "source document"}


@app.add("oak status")
def status() -> None:
    """Show what waits, is lost, is unpushed or is broken."""
    found = emit(api.status(open_store(quiet=True)))
    say(f"On {safe(found.branch or 'a detached HEAD')}")
    for kind, counts in sorted(found.records.items(), key=lambda item: item[0] != "memory"):
        say(f"{counted(sum(counts.values()), _NOUNS.get(kind, kind))}: {tally(counts)}")
    if found.left_out:
        hidden = counted(found.left_out, "record")
        say(f"This sparse checkout leaves out {hidden}. Run `git sparse-checkout add oak`.")
    elif not found.records:
        say('No records yet. `oak remember "…"` writes the first.')
    _section("Waiting", "`oak commit` commits them", map(_write, found.waiting))
    _section(
        "Lost", "`oak restore` replays them, `oak restore --dismiss` lets them go", map(_write, found.lost)
    )
    _section("Stashed", "`git stash pop` brings them back", map(_write, found.stashed))
    amended = [
        f"{paint(each.commit[:7], 'yellow')}  {safe(each.subject)}  also changes {safe(each.paths[0])}"
        + (f" and {len(each.paths) - 1} more" if each.paths[1:] else "")
        for each in found.amended
    ]
    _section("Code in oak's commits", "`oak commit --split` separates the two", amended)
    _section("Moved by a fix commit", "`oak commit` puts that in their files", map(paint_id, found.fixed))
    unpushed = [f"{paint(commit.commit[:7], 'yellow')}  {safe(commit.subject)}" for commit in found.unpushed]
    _section("Unpushed", "`git push` or `oak propose` shares them", unpushed)
    problems = [safe(f"{problem.path}:{problem.line}: {problem.message}") for problem in found.problems]
    _section("Problems", "`oak check` looks further", problems)


def _section(heading: str, advice: str, lines: Iterable[str]) -> None:
    section(f"\n{paint(heading, bold=True)} {paint(f'({advice})', dim=True)}", abridged(list(lines)))


def _write(write: "api.Pending") -> str:
    why = paint(f"  ({write.reason or 'queued'})", dim=True) if write.reason or write.queued else ""
    return f"{paint_id(write.id or write.paths[0])}  {safe(write.subject)}{why}"


@app.add("oak commit", "oak commit --stage")
def commit(
    stage: Annotated[bool, Option("--stage", help="Only stage them, for your own commit.")] = False,
    split: Annotated[
        bool, Option("--split", help="Separate code that was amended into a commit of oak's.")
    ] = False,
) -> None:
    """Commit the writes that wait."""
    done = emit(api.commit(open_store(), stage=stage, split=split))
    if stage:
        say(*(f"Staged {safe(path)}" for path in done.staged))
        for write in done.waiting:
            say(f"Not in this commit, since it is hidden from the hook: {_write(write)}")
        if done.waiting:
            say("Run `oak commit` afterwards to commit what was left out.")
    elif split:
        for each in done.separated:
            say(f"Moved {counted(len(each.paths), 'file')} from {each.commit[:7]} to a separate commit.")
        if not done.separated:
            say("No unpushed commit of oak's holds code.")
    else:
        say(*(f"Committed {_write(write)}" for write in done.committed))
        say(*(f"Still waiting: {_write(write)}" for write in done.waiting))
        if done.waiting:
            raise Exit(1)
        if not done.committed:
            say("Nothing is waiting.")


@app.add("oak restore", "oak restore m-7k2q --dismiss")
def restore(
    ids: Annotated[Texts, Argument(help="Only the writes of these records.")] = None,
    everything: Annotated[bool, Option("--all", hidden=True)] = False,
    dismiss: Annotated[bool, Option("--dismiss", help="Stop listing them instead.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Replay writes lost to a reset, clean or dropped branch."""
    restored = emit(api.restore(open_store(), ids, dismiss=dismiss, dry_run=dry_run)).results
    would, did = ("Would dismiss", "Dismissed") if dismiss else ("Would restore", "Restored")
    say(*(f"{would if dry_run else did} {_write(write)}" for write in restored))
    if not restored:
        say("Nothing is lost.")
