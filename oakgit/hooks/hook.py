"""`oak hook AGENT`: record one event of a coding agent, and tell it what the team knows.

This runs around every tool call, so it loads little unless there is something to say. Whatever happens,
it exits 0 and prints nothing but the agent's protocol.
"""

from __future__ import annotations

import json
import os
import sys

from oakgit import settings
from oakgit.agents import adapters
from oakgit.errors import OakError
from oakgit.git.repo import Repo
from oakgit.hooks import capture, followup, inject
from oakgit.hooks.delivery import Delivery
from oakgit.journal import events, presence, tools
from oakgit.journal.cleaning import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.agents.adapters import HookEvent, Payload

_PROJECT_VARIABLES = ("OAK_ROOT", "CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CURSOR_PROJECT_DIR")

_GIT_COMMANDS = (
    *("commit", "push", "reset", "clean", "checkout", "switch", "restore", "stash"),
    *("branch -D", "worktree remove"),
)


def main(argv: list[str]) -> None:
    """`argv` is `AGENT`, or OAK's `EVENT -a AGENT`."""
    if argv == ["--catch-up"]:  # a hook starts this, detached, on finding the index far behind
        from oakgit.hooks.finding import catch_up

        catch_up(Repo.find())
        return
    if argv == ["--read-history"]:  # and this on finding that HEAD has commits which haven't been read
        from oakgit.mining.reading import read_in_background

        read_in_background(Repo.find())
        return
    if argv == ["--read-names"]:  # and this on finding memories that a hook has no time to check for drift
        from oakgit.hooks.finding import read_names

        read_names(Repo.find())
        return
    if not argv or sys.stdin.isatty():
        print("Agents run `oak hook AGENT` with an event on stdin. See `oak hook --help`.", file=sys.stderr)
        return
    stdout, sys.stdout = sys.stdout, sys.stderr  # so that no library can print into the protocol
    try:
        data = sys.stdin.buffer.read()  # all of it and first, or the agent may meet a broken pipe
        agent, event_name = _arguments(argv)
        payload = json.loads(data.decode("utf-8-sig", "replace"))
        if not isinstance(payload, dict):
            raise OakError("expected a JSON object on stdin")
        if event_name and "hookEventName" not in payload:
            payload.setdefault("hook_event_name", event_name)
        if (answer := respond(agent, payload)) is not None:
            print(json.dumps(answer), file=stdout, flush=True)
    except BaseException as error:  # a panic in a Rust library is no Exception
        _report(error)
    finally:
        sys.stdout = stdout


def respond(agent: str, payload: Payload) -> Payload | None:
    """Deal with one payload, and give the answer for the agent that sent it."""
    if agent == "claude-code":
        from oakgit.agents.adapters.claude_code import real_sender

        agent = real_sender(payload)
    adapter = adapters.load(agent)
    event = adapter.parse(payload)
    context = ""
    session = event["session"]
    if event["kind"] and 0 < len(session) <= events.LONGEST_ID and session.isprintable():
        try:
            context = _handle(agent, event)
        except Exception as error:
            _report(error)
    return adapter.answer(payload, context)


def _handle(agent: str, event: HookEvent) -> str:
    session = event["session"]
    roots = capture.checkouts(*event.get("roots", ()))
    repo = _session_checkout(roots, event) if roots else _repository(event["cwd"])
    if event["kind"] == "end" and not _has_seen(repo, session):
        return ""  # commands such as `claude mcp list` end a session that never began
    team = settings.load(repo.root)
    if team.problem:
        _report(team.problem)
    is_on = team.capture and os.environ.get("OAK_CAPTURE", "").lower() not in ("0", "false", "no", "off")
    if is_on and (kept := capture.allowed(repo, roots, event)):
        if kept.get("plan"):
            events.record(repo, session, agent, {"kind": "plan", "key": kept["key"], "text": kept["plan"]})
        stored = events.record(repo, session, agent, kept)
        if stored is None:
            return ""
        followup.capture(repo, session, agent, kept)
    else:
        stored = clean(event, repo.root)
        events.mark_running(repo, session, agent, event)
    followup.maintain(repo, team, event["kind"])
    about_git = _around_git(repo, event)
    delivery = Delivery(repo, event, stored)
    question = ""
    # This comes first, because it updates the session's own memories, which would be told as stale.
    if stored.get("effect") not in (None, "read") and inject.uses_oak(repo):
        from oakgit.hooks import edits

        question = edits.question(delivery, team)
    context = inject.context(delivery, team)
    # A file's gotchas are in the root that holds it, wherever the session is kept.
    for other in roots if event["kind"] in ("tool", "compact") else ():
        if not context and other.root != repo.root and inject.uses_oak(other):
            there = Delivery(other, event, clean(event, other.root))
            context = inject.context(there, settings.load(other.root), remind=False)
    return "\n\n".join(filter(None, (about_git, context, question)))


def _around_git(repo: Repo, event: HookEvent) -> str:
    """Do what a commit, push or reset of the agent's calls for. Any other call costs only this check."""
    if event["kind"] not in ("tool_start", "tool"):
        return ""
    tool = event.get("tool") or ""
    line = tools.command_of(event.get("input")) if tools.common_name(tool) == "Bash" else ""
    named = "git" in line and any(word in line for word in _GIT_COMMANDS)
    if not (named or "gh pr " in line or "glab mr " in line or tool.endswith("create_pull_request")):
        return ""
    from oakgit.hooks import git_commands

    if event["kind"] == "tool_start":
        git_commands.before(repo, event)
        return ""
    said = git_commands.after(repo, event)
    return said if event.get("listens") else ""


def _arguments(argv: list[str]) -> tuple[str, str | None]:
    words = [word for argument in argv for word in argument.split("=", 1) if word != "--json"]
    for flag in ("-a", "--agent"):
        if flag in words[:-1]:
            agent = words.pop(words.index(flag) + 1)
            words.remove(flag)
            return adapters.canonical(agent), words[0] if words else None
    return adapters.canonical(words[0]), None


def _has_seen(repo: Repo, session: str) -> bool:
    return os.path.exists(events.journal_path(repo, session)) or os.path.exists(presence.path(repo, session))


def _project() -> str | None:
    return next(filter(None, map(os.environ.get, _PROJECT_VARIABLES)), None)


def _session_checkout(roots: list[Repo], event: HookEvent) -> Repo:
    """Which of a workspace's checkouts keeps the session. Once one has it, it stays there."""
    _, paths = tools.describe(tools.common_name(event.get("tool") or ""), event.get("input"))
    hints = capture.checkouts(_project(), *(os.path.dirname(path) for path in paths[:1]), event["cwd"])
    ranked = [repo for hint in hints for repo in roots if repo.root == hint.root] + roots
    for keeper in roots:
        if _has_seen(keeper, event["session"]):
            return next(repo for repo in ranked if repo.common_dir == keeper.common_dir)
    return next(filter(inject.uses_oak, ranked), ranked[0])


def _repository(cwd: str | None) -> Repo:
    """The checkout where the agent is, or its project's if it has gone into one that doesn't use oak."""
    project = _project()
    found = capture.checkouts(cwd, project or ".")
    if not found:
        raise OakError("the agent is not in a git repository")
    here, home = found[0], found[-1]
    is_set_up = os.path.isdir(os.path.join(here.root, ".oak"))
    return here if here.common_dir == home.common_dir or is_set_up or not project else home


def _report(error: BaseException) -> None:
    if os.environ.get("OAK_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)
    else:
        print(f"oak hook: {error}", file=sys.stderr)
