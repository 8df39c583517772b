"""stats."""

from collections.abc import Iterator

import typer

from oakgit import api
from oakgit.cli.invocation import open_store
from oakgit.cli.options import example
from oakgit.cli.output import emit, paint

app = typer.Typer()


@app.command(epilog=example("oak stats"))
def stats() -> None:
    """Count memories, plans, sessions and tokens."""
    emit(api.stats(open_store()), _lines)


def _lines(of: api.Stats) -> Iterator[str]:
    for label, number, detail in (
        ("Memories", of.memories, _split(of.memories_by_status)),
        ("  active", sum(of.active_by_type.values()), _split(of.active_by_type)),
        ("  archived", of.archived, ""),
        ("Plans", of.plans, f"{of.private_plans:,} private" if of.private_plans else ""),
        ("Backlog items", of.backlog, ""),
        ("Code files", of.code_files, ""),
        ("Sessions", of.sessions, _split(of.sessions_by_status)),
        ("  agents", len(of.sessions_by_agent), _split(of.sessions_by_agent)),
        ("Prompts", of.prompts, ""),
        ("Tool calls", of.tool_calls, ""),
        ("Tokens in", of.input_tokens, ""),
        ("Tokens out", of.output_tokens, ""),
    ):
        yield f"{label:<14}{number:>13,}" + (f"  {paint(detail, dim=True)}" if detail else "")


def _split(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items())
