"""merge, propose, news and remote."""

from typing import Annotated

from typer import Argument, Exit, Option

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.options import DryRun, Text, Texts
from oakgit.cli.output import emit, local_time, note, paint, safe, say
from oakgit.cli.review import change_entries
from oakgit.errors import OakError, UsageError
from oakgit.prose import counted

app = Commands()
remote = app.group("remote", "Follow other repositories' knowledge, read-only.", "oak remote list")

Name = Annotated[str, Argument(help="What `--repo` calls it.")]


@app.add("oak merge", "oak merge --install")
def merge(
    install: Annotated[
        bool | None, Option("--install/--uninstall", help="Have git do this itself, in this clone.")
    ] = None,
    files: Annotated[tuple[str, str, str, str] | None, Option("--driver", hidden=True)] = None,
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
        if dry_run:
            raise UsageError("--dry-run goes with neither --install nor --uninstall.")
        emit(api.install_driver(open_store(), remove=not install))
        say("Git now settles records in this clone as `oak merge` does." if install else "Removed.")
    else:
        _merge(dry_run)


def _merge(dry_run: bool) -> None:
    merged = emit(api.merge(open_store(quiet=True), dry_run=dry_run))
    settled = paint("Would settle" if dry_run else "Settled", "green")
    for lead, conflicts in ((settled, merged.settled), (paint("Left for you", "red"), merged.left)):
        for conflict in conflicts:
            say(f"{lead} {safe(conflict.path)}", *(f"  {safe(text)}" for text in conflict.notes))
    if not merged.settled and not merged.left:
        say("No record is in conflict.")
    if merged.others:
        say(f"Still in conflict, and not records: {safe(', '.join(merged.others))}")
    elif merged.next and not merged.left and not dry_run:
        say(f"Next: `{merged.next}`")
    if merged.left:
        raise Exit(1)


@app.add("oak propose --push")
def propose(
    branch: Annotated[Text, Option("--branch", "-b", help="The new branch's name.")] = None,
    onto: Annotated[Text, Option(help="The remote branch, if not the default one.")] = None,
    push: Annotated[bool, Option("--push", help="Push the branch too.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Put unpushed knowledge on a branch for review."""
    made = emit(api.propose(open_store(), branch=branch, onto=onto, push=push, dry_run=dry_run))
    if made.branch is None:
        say(f"Nothing to propose: no knowledge is waiting or unpushed that {safe(made.base)} lacks.")
        if made.moved and not dry_run:
            say("It has what was waiting here, which has left the working tree and comes back with a pull.")
        return
    branch = paint(made.branch, bold=True)
    if made.paths:
        verb = "Would put" if dry_run else "Put"
        say(f"{verb} {counted(len(made.paths), 'file')} on {branch}, for {safe(made.base)}:")
        say(*(f"  {safe(path)}" + "  (was waiting)" * (path in made.moved) for path in made.paths))
    else:
        say(f"Nothing new: it is all on {branch} already.")
    if dry_run:
        return
    if made.moved:
        say(f"What was waiting has left the working tree for {branch}, and comes back with the pull.")
    if made.driven:
        say(
            f"Your own branch keeps {len(made.driven)} of these, and this clone now merges those with oak's "
            "driver,\nso that `git pull --rebase` is clean after a squash. "
            "`oak merge --uninstall` undoes that."
        )
    say(f"Pushed {branch}: open a pull request for it." if made.pushed else "Next: `oak propose --push`")


@app.add("oak news", "oak news --since v2.0")
def news(since: Annotated[Text, Option(metavar="REV", help="Since a revision instead.")] = None) -> None:
    """Show the knowledge that the last pull brought."""
    found = emit(api.news(open_store(), since=since))
    if not (found.before and found.after):
        say("This branch has had no pull yet. `oak news --since REV` compares with a revision.")
        return
    lead = f"The pull of {local_time(found.at)}" if found.at else "History"
    changes = (*found.added, *found.changed)
    brought = f"changed {counted(len(changes), 'record')}:" if changes else "brought no knowledge."
    say(f"{lead} ({found.before[:7]}..{found.after[:7]}) {brought}", *change_entries(changes))


@remote.add("oak remote add platform git@example.com:acme/platform.git")
def add(
    name: Name,
    url: Annotated[str, Argument(help="As for `git clone`.")],
    branch: Annotated[Text, Option("--branch", "-b", help="If not its default branch.")] = None,
) -> None:
    """Follow a repository, and fetch its knowledge."""
    _say_remotes(emit(api.add_remote(open_store(), name, url, branch=branch)))


@remote.add("oak remote list", name="list")
def list_remotes() -> None:
    """List the repositories that this clone follows."""
    _say_remotes(*emit(api.list_remotes(open_store())).results)


@remote.add("oak remote sync")
def sync(names: Annotated[Texts, Argument(help="By default, all.")] = None) -> None:
    """Fetch their latest knowledge."""
    synced = emit(api.sync_remotes(open_store(), names)).results
    _say_remotes(*synced)
    if errors := [each.error for each in synced if each.error]:
        raise OakError("\n".join(errors))


@remote.add("oak remote remove platform")
def remove(name: Name) -> None:
    """Stop following a repository."""
    gone = emit(api.remove_remote(open_store(), name))
    say(f"Removed {gone.name}.")


def _say_remotes(*remotes: "api.Remote") -> None:
    for each in remotes:
        state = f"{counted(each.records, 'record')}, synced {each.synced}" if each.commit else "not fetched"
        address = f"{each.url} ({each.branch})" if each.branch else each.url
        say(f"{paint(each.name, 'cyan')}  {safe(address)}  {state}")
    if not remotes:
        say("No repository is followed. `oak remote add NAME URL` adds one.")
