"""Rating a learning. Each rating is a small file of its own, so ratings on two branches never conflict."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from oakgit import parsing
from oakgit.elsewhere.scope import of_ids
from oakgit.learnings.learning import explain
from oakgit.records import read
from oakgit.records.model import Record, new_id, new_path
from oakgit.store.links import read_links
from oakgit.store.store import Store
from oakgit.writes.writing import Outcome, writing


@dataclass(frozen=True, kw_only=True)
class Rated(Outcome):
    id: str
    path: str
    learning_id: str
    title: str
    useful: bool
    changed: bool
    """False if this rater had said just this already."""
    confidence_before: float
    confidence: float


def feedback(
    store: Store, learning_id: str, useful: bool, *, reason: str | None = None, session: str | None = None
) -> Rated:
    """Say whether a learning helped. Only the latest rating of each author and session counts."""
    store = of_ids(store, learning_id)
    with writing(store, session=session) as writer:
        before, memory = explain(store, learning_id), writer.catalog.get(learning_id)
        title = f"{'Useful' if useful else 'Not useful'}: {memory.title}"
        body = writer.mask(read.tidy(reason or "")) or title
        rater = (writer.by, writer.origin.session)
        last = next(
            (r for r in read_links(writer.catalog).latest_ratings(before.evidence) if r.rater == rater), None
        )
        changed = not (last and last.useful == useful and (not reason or last.record.body == body))
        if last and not changed:
            record = last.record
        else:
            id, created = new_id("feedback"), max(writer.at, _after(last.record.created if last else None))
            path = new_path("feedback", f"{'useful' if useful else 'not useful'} {memory.id}", id, created)
            extra = {"learning": memory.id, "useful": useful}
            rating = Record(
                id, path, title, body, kind="feedback", type="feedback", created=created, extra=extra
            )
            record = writer.create(writer.own(rating))
        outcome = writer.commit("rate", reason=reason)
        return Rated(
            **vars(outcome),
            id=record.id,
            path=record.path,
            learning_id=before.id,
            title=before.title,
            useful=useful,
            changed=changed,
            confidence_before=before.confidence,
            confidence=explain(store, memory.id).confidence,
        )


def _after(stamp: str | None) -> str:
    """A second later. Times are in seconds, and a changed rating must sort after the first."""
    return parsing.stamp(datetime.fromisoformat(stamp) + timedelta(seconds=1)) if stamp else ""
