"""stats."""

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.output import emit, paint, say, tally

app = Commands()


@app.add("oak stats")
def stats() -> None:
    """Count memories, plans, sessions and tokens."""
    of = emit(api.stats(open_store()))
    for label, number, detail in (
        ("Memories", of.memories, tally(of.memories_by_status)),
        ("  active", sum(of.active_by_type.values()), tally(of.active_by_type)),
        ("  archived", of.archived, ""),
        ("Plans", of.plans, f"{of.private_plans:,} private" if of.private_plans else ""),
        ("Backlog items", of.backlog, ""),
        ("Code files", of.code_files, ""),
        ("Sessions", of.sessions, tally(of.sessions_by_status)),
        ("  agents", len(of.sessions_by_agent), tally(of.sessions_by_agent)),
        ("Prompts", of.prompts, ""),
        ("Tool calls", of.tool_calls, ""),
        ("Tokens in", of.input_tokens, ""),
        ("Tokens out", of.output_tokens, ""),
    ):
        say(f"{label:<14}{number:>13,}" + (f"  {paint(detail, dim=True)}" if detail else ""))
