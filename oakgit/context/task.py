"""The memories for a task, or for an error, found through the search index."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from oakgit.context import naming
from oakgit.context.matching import ErrorText, Overlap, TaskText
from oakgit.context.notes import FULL_BYTES
from oakgit.context.question import CLOSED_DECISIONS, KNOWLEDGE
from oakgit.elsewhere.combined import OUTSIDE_WEIGHT, combined, is_outside
from oakgit.evidence.ranking import factors
from oakgit.index.knowledge import index_of, passages
from oakgit.parsing import several
from oakgit.prose import unquoted
from oakgit.records.adoption import REJECTED, unadopted
from oakgit.records.model import DEFAULT_IMPORTANCE, Record
from oakgit.search.hits import snippet
from oakgit.search.ranking import rank
from oakgit.search.records import matched_section
from oakgit.search.relevance import HIGH, MEDIUM
from oakgit.store.store import Store

_SHORTLISTED = 80
_LONGEST_TASK = 6_000  # characters
_SHORT, _LONG = 12, 30
"""In different words. Search judges a task of up to _LONG, and overlap one of over _SHORT."""
_MOST_FOR_SHORT, _MOST_FOR_LONG = 5, 14
_TOPIC = 2  # words; whoever asks about a mere topic wants all that is known of it
_MOST_FOR_ERROR = 3

_ON_TOPIC, _MOST_OF_OPENING = 0.62, 0.65  # the `fit` and `opening_share` that give a topicality of 1
_CLEARLY_ON_TOPIC = 1.2
"""The topicality that a long prompt needs to get notes at once. A related project's task rarely has it."""
_KEEP_SHORT, _KEEP_LONG = 0.6, 0.25
"""From this topicality, a task's candidates are kept, to be told when the agent touches code they name."""
_LEAST_FIT, _LEAST_SCORE = 0.15, 0.3
_AFTER_SEARCH = 0.45  # what search finds scores above this, and the rest below
_RECENT, _RECENT_DAYS = 0.2, 2  # the newest memory's bonus, and the age at which it is halved
_IMPORTANT = 0.02  # for each point
_CITED = 0.35  # the share of its score that a memory passes to those that it cites
_CITING = 20  # how many of the best memories do so
_UNMATCHED = 0.3  # the score that a cited memory starts from, if the task's words didn't find it
_MOST_CLOSED = 400  # each has to be read to see whether it was rejected
_ID = re.compile(r"\b[a-z]+-[0-9a-z]{6,}\b")

Scored = tuple[float, int, str | None]
"""A candidate's score, part and reason."""


@dataclass(frozen=True)
class Candidate:
    number: int
    record: Record
    score: float
    """About 1 for the best."""
    part: int = 0
    why: str | None = None
    """Set if the text alone is reason enough to tell it."""

    def excerpt(self, asked: str) -> str | None:
        """The place that matched, under its heading. None where the record is best read from its start."""
        is_long_document = self.record.kind == "source" and len(passages(self.record)) > 1
        if not (self.part or is_long_document):
            return None
        section, text = matched_section(self.record, self.part, asked)
        return ": ".join(filter(None, [section, snippet(text, asked, FULL_BYTES)]))


class Searcher:
    """Searches all active knowledge, and the rejected options, which an agent must not reopen."""

    def __init__(self, store: Store, repo: str | None, *, wait: bool, download: bool = True) -> None:
        self._store, self._records = store, combined(store, wait=wait)
        self._index = index_of(store, self._records, wait=wait, download=download)
        decisions = self._records.by_number(self._records.numbers(CLOSED_DECISIONS, repo)[-_MOST_CLOSED:])
        rejected = [number for number, record in decisions.items() if unadopted(record) == REJECTED]
        self._allowed = np.array([*self._records.numbers(KNOWLEDGE, repo), *rejected], np.int64)

    def for_error(self, output: str) -> list[Candidate]:
        """The memories that describe an error in a failed command's output."""
        printed = ErrorText(self._index, output)
        parts = {each.number: each.part for each in printed.overlaps(self._allowed, _SHORTLISTED)}
        found = [
            Candidate(number, record, weight, parts[number], "error")
            for number, record in self._records.by_number(parts).items()
            if (weight := printed.described_by(record))
        ]
        return self._ordered(found)[:_MOST_FOR_ERROR]

    def for_task(self, task: str, *, explicit: bool, is_prompt: bool = False) -> tuple[list[Candidate], bool]:
        """The candidates, best first, and whether the task is long. Small talk has no candidates.

        A prompt can wait for its notes until the agent reads a file, so it needs a closer match.
        """
        task = task[:_LONGEST_TASK]
        text = TaskText(self._index, task)
        is_long = text.length > _LONG
        scored = {} if is_long else self._naming(task, text) | self._searched(task, text, explicit=explicit)
        overlaps = text.overlaps(self._allowed, _SHORTLISTED) if scored or text.length > _SHORT else []
        topicality = self._topicality(task, text, overlaps) if text.length > _SHORT else 0
        if not scored and topicality < (_KEEP_LONG if is_long else _KEEP_SHORT):
            return [], is_long
        # What search finds comes first, in its order.
        scale = _AFTER_SEARCH if scored else 1 if is_long else min(1, topicality)
        is_on_topic = topicality >= (_CLEARLY_ON_TOPIC if is_long and is_prompt else 1)
        for each in overlaps:
            is_related = is_on_topic and each.fit >= _LEAST_FIT and each.score >= _LEAST_SCORE
            scored.setdefault(each.number, (scale * each.score, each.part, "task" if is_related else None))
        candidates = [
            Candidate(n, record, *scored[n]) for n, record in self._records.by_number(scored).items()
        ]
        ordered = self._ordered(self._with_cited(self._ordered(self._weighted(candidates))))
        most = min(max(text.length // 3, _MOST_FOR_SHORT), _MOST_FOR_LONG)
        if explicit and text.length <= _TOPIC:
            most = _MOST_FOR_LONG
        chosen = [each.number for each in ordered if each.why][:most]
        return [each if each.number in chosen else replace(each, why=None) for each in ordered], is_long

    def _searched(self, task: str, text: TaskText, *, explicit: bool) -> dict[int, Scored]:
        """What search finds relevant."""
        # Some memory is about "commit" or "the tests", yet a prompt of such words asks for none.
        uncommon, rare = text.subjects()
        if not text.length or not (explicit or rare or uncommon > 1):
            return {}
        # Everyday words such as "clean up and finish", or one word alone, need a closer match.
        least = MEDIUM if explicit or (rare and uncommon > 1) else HIGH if rare else (MEDIUM + HIGH) / 2
        found = rank(self._index, unquoted(task), allowed=self._allowed, limit=_SHORTLISTED // 2)
        matches = [match for match in found if match.relevance >= least]
        if not (explicit or rare):  # documentation has every everyday word somewhere
            records = self._records.by_number(match.number for match in matches)
            matches = [match for match in matches if records[match.number].kind != "source"]
        return {
            each.number: (_AFTER_SEARCH + 0.55 * each.score / matches[0].score, each.part, "task")
            for each in matches
        }

    def _naming(self, task: str, text: TaskText) -> dict[int, Scored]:
        """The memories that name one of a task's functions or variables, if few do."""
        names = {name for name in naming.identifiers(task) if "_" in name or name[0].islower()}
        overlaps = (
            {each.number: each for each in text.overlaps(self._allowed, _SHORTLISTED // 2)} if names else {}
        )
        said = {
            n: names.intersection(naming.identifiers(each.text))
            for n, each in self._records.by_number(overlaps).items()
        }
        counts = Counter(name for found in said.values() for name in found)
        return {
            number: (_AFTER_SEARCH + 0.45 * each.score, each.part, "task")
            for number, each in overlaps.items()
            if any(counts[name] <= _MOST_FOR_SHORT for name in said.get(number, ()))
        }

    def _topicality(self, task: str, text: TaskText, overlaps: list[Overlap]) -> float:
        """How far the task is about what the memories are about. 1 is enough.

        Related projects share their words, but not their files and identifiers. An unknown identifier is no
        evidence against, since a small store knows few.
        """
        paths = [path for path in naming.file_names(task) if "/" in path and not os.path.isabs(path)]
        here = [os.path.isfile(os.path.join(self._store.repo.root, path)) for path in paths]
        fit = max((each.fit for each in overlaps), default=0)
        fit *= max(1, _odds(text.identifiers_known()))
        # A brief memory is never much of a long task, but the task may have most of that memory's subject.
        opening = overlaps[0].opening_share if overlaps and overlaps[0].fit >= _ON_TOPIC / 2 else 0
        paths_fit = (2 * sum(here) + 1) / (len(here) + 1)  # near 0 if none exists, near 2 if all do
        return max(fit / _ON_TOPIC, opening / _MOST_OF_OPENING) * paths_fit

    def _ordered(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Best first, with linked repeats in one place."""
        groups, first = self._records.repeat_groups, dict[int, Candidate]()
        for each in sorted(candidates, key=lambda each: (-each.score, each.record.id)):
            first.setdefault(groups.get(each.number, each.number), each)
        return list(first.values())

    def _weighted(self, candidates: list[Candidate]) -> Iterable[Candidate]:
        """With recency, importance, feedback and place counted in.

        Work comes in runs, so the latest memories are often about the task before this one. Age is counted
        from the newest candidate, so that the answer doesn't change over a holiday.
        """
        local = {each.record.id: each.number for each in candidates if not is_outside(each.number)}
        learned = factors(self._store, self._records.local, local)
        newest = max((each.record.created or "" for each in candidates), default="")
        for each in candidates:
            score = each.score * (OUTSIDE_WEIGHT if is_outside(each.number) else learned.get(each.number, 1))
            score += _IMPORTANT * (each.record.importance - DEFAULT_IMPORTANCE)
            if created := each.record.created:
                age = datetime.fromisoformat(newest) - datetime.fromisoformat(created)
                score += _RECENT / (1 + age.total_seconds() / 86400 / _RECENT_DAYS)
            yield replace(each, score=score / (1 + _RECENT))

    def _with_cited(self, ordered: list[Candidate]) -> Iterable[Candidate]:
        """A memory that one of the best cites by its id is what that one builds on, so it gains too."""
        citing: dict[str, Candidate] = {}
        for each in reversed(ordered[:_CITING]):
            ids = {*_ID.findall(each.record.body), *several(each.record.extra.get("related"))}
            citing |= dict.fromkeys({id.lower() for id in ids - {each.record.id}}, each)
        catalog, candidates = self._records.local, {each.number: each for each in ordered}
        numbers = [number for number in catalog.ids(among=citing).values() if number in self._allowed]
        for number, record in catalog.by_number(numbers).items():
            source = citing[record.id.lower()]
            known = candidates.get(number) or Candidate(number, record, _UNMATCHED)
            why = known.why or (source.why and "cited")
            candidates[number] = replace(known, score=known.score + _CITED * source.score, why=why)
        return candidates.values()


def _odds(known: list[bool]) -> float:
    """Twice the share that are known, drawn towards 1 where they are few."""
    return 2 * (sum(known) + 1) / (len(known) + 2)
