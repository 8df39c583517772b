"""Learnings: memories seen with their evidence."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from oakgit.cli.common import paint, safe

if TYPE_CHECKING:
    from oakgit.evidence.learnings import Learning

app = typer.Typer()


def explanation_lines(learning: "Learning") -> Iterator[str]:
    """The sum behind a learning's confidence, for `oak show --explain`."""
    yield paint(f"Learning {learning.id}: {learning.category}, {learning.status}", bold=True)
    for term in learning.terms:
        yield f"  {term.value:+.2f}  {term.name.replace('_', ' '):13}  {safe(term.why)}"
    yield paint(f"  ={learning.confidence:.2f}  confidence", bold=True)
    if len(learning.evidence) > 1:
        yield f"  Evidence: {safe(', '.join(learning.evidence))}"
    yield from (f"  → {safe(action)}" for action in learning.suggested_actions)
