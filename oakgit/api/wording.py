"""What the command line, the MCP server and the page say in the same words.

The choices are spelt out because importing their modules would slow every command. A test compares them.
"""

from collections.abc import Iterator, Sequence

from oakgit import api
from oakgit.parsing import local_day
from oakgit.prose import counted
from oakgit.records.secret_names import mask_paths as mask_paths

MEMORY_TYPES = "gotcha, bug_fix, decision, discovery, trade_off or session_summary"
CATEGORIES = "architecture, bug_pattern, convention, domain_knowledge, pattern or decision"
OBSERVED = "architecture, convention, bug, performance, security, workflow, dependency or code_quality"
LEARNING_STATUSES = "active, reinforced, contradicted, obsolete or all"
BACKLOG_STATUSES = "draft, approved, assigned, in_progress, done, rejected, archived or all"
PRIORITIES = "CRITICAL, HIGH, MEDIUM or LOW"
ENTITY_TYPES = "person, system, file, library, pattern, convention, decision or fact"

INBOX_EMPTY = "The inbox is empty."
NOTED = "Noted in your private journal. `oak inbox` offers what is worth sharing."
NOTHING_ANSWERED = "Nothing was waiting for that answer."
NOTHING_KNOWN = "Nothing is known about this yet."


def blamed(commit: "api.Blame") -> str:
    return f"{commit.id[:8]} {local_day(commit.at)} {commit.author}: {commit.subject}"


def rated(rating: "api.Rated") -> str:
    verdict = f"{rating.learning_id} {'useful' if rating.useful else 'not useful'}"
    before, now = f"{rating.confidence_before:.2f}", f"{rating.confidence:.2f}"
    if not rating.changed:
        return f"Already rated {verdict}. Its confidence is {now}."
    return f"Rated {verdict}. Its confidence went from {before} to {now}."


def consolidated(done: "api.Consolidation") -> Iterator[tuple[str, Sequence["api.Link | api.Item"]]]:
    """Each kind of change that was made, as in `Grouped 2 repeats`, with its links or backlog items."""
    for would, did, noun, changes in (
        ("Would group", "Grouped", "repeat", done.grouped),
        ("Would link", "Linked", "contradiction", done.contradictions),
        ("Would link", "Linked", "likely pair", done.likely),
        ("Would draft", "Drafted", "backlog item", done.drafted),
        ("Would extend", "Extended", "backlog item", done.extended),
    ):
        if changes:
            yield f"{would if done.dry_run else did} {counted(len(changes), noun)}", changes


def consolidation_notes(done: "api.Consolidation") -> Iterator[str]:
    """What to say after those changes."""
    if not any(consolidated(done)):
        yield f"Nothing to consolidate in {counted(done.examined, 'memory')}."
    if done.contradictions or done.likely:
        yield "Both memories of a pair stay visible. `oak inbox` asks which holds."
    if done.proposed:
        yield f"{counted(done.proposed, 'proposal')} from your journal for `oak inbox`."
