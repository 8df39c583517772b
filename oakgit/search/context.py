"""What an agent should know before a task, within a budget of tokens."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import chain, zip_longest

from oakgit.code.checkout import Checkout
from oakgit.errors import UsageError
from oakgit.evidence.anchored import anchored
from oakgit.evidence.consulting import consulted
from oakgit.evidence.drift import drift_of
from oakgit.evidence.targets import target
from oakgit.parsing import listed
from oakgit.prose import shorten, unquoted
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.search.find import search
from oakgit.search.impact import RELATIONS, Code, impact
from oakgit.store.filters import Filter
from oakgit.store.store import Store

CONSTITUTION = "oak/constitution.md"
BYTES_PER_TOKEN = 4
FEWEST_TOKENS = 50
_MOST_RELEVANT = 8
_MOST_MATCHES = 5
_MOST_ANCHORED = 20
"""Apart from gotchas, which all get their place."""
_LONGEST_TEXT = 700
_FIRST_CODE = 8
_HEADINGS = {
    "defines": "Defined here",
    "uses": "Used by",
    "tests": "Tests",
    "changes_with": "Usually changed together",
    "matches": "Code that matches the task",
}


@dataclass(frozen=True)
class Knowledge:
    id: str
    type: str
    title: str
    text: str = ""
    anchor: str | None = None
    """What ties it to the files asked about. None if it is here for being relevant to the task."""
    drift: str | None = None
    repo: str | None = None
    """The other repository that it comes from."""


@dataclass(frozen=True)
class Context:
    memories: tuple[Knowledge, ...] = ()
    code: tuple[Code, ...] = ()
    constitution: str | None = None
    omitted: int = 0
    """How many more there were than the budget had room for."""

    @property
    def markdown(self) -> str:
        sections = {
            "Anchored to these files": [_memory_line(each) for each in self.memories if each.anchor],
            "Relevant to the task": [_memory_line(each) for each in self.memories if not each.anchor],
        }
        for relation, heading in _HEADINGS.items():
            sections[heading] = [_code_line(each) for each in self.code if each.relation == relation]
        parts = ["\n".join([f"## {heading}", *lines]) for heading, lines in sections.items() if lines]
        rules = [f"The project's rules are in {self.constitution}."] if self.constitution else []
        if self.omitted:
            parts.append(f"{self.omitted} more did not fit the token budget.")
        return "\n\n".join([*rules, *parts]) if parts else " ".join(["Nothing relevant is recorded.", *rules])


def context(
    store: Store,
    task: str,
    *,
    files: Sequence[str] = (),
    max_tokens: int = 2000,
    weight: bool = True,
    others: Mapping[str, Store] | None = None,
    here: bool = True,
) -> Context:
    """Memories anchored to `files`, knowledge relevant to the task, and the code that it may touch.

    `others` are other repositories, by name, whose knowledge is wanted too; without `here`, theirs alone.
    """
    if max_tokens < FEWEST_TOKENS:
        raise UsageError(f"A context needs at least {FEWEST_TOKENS} tokens. Raise the limit.")
    checkout = Checkout(store.repo)
    targets = list(_targets(store, checkout, files))
    if not (task.strip() or targets):
        raise UsageError("Say what the task is, or name the files that it touches.")
    query = unquoted(task).strip() or " ".join(each.path for each in targets)
    # The code comes first, since a command is meanwhile checking the records' files in another process.
    code, constitution = [], None
    if here and store.source is None:
        code = impact(store, checkout, query, targets)
        shown = {(each.path, each.symbol) for each in code}
        matches = _matches(store, checkout, query, weight=weight, wait=not targets) if task.strip() else []
        code += [each for each in matches if (each.path, each.symbol) not in shown]
        constitution = CONSTITUTION if checkout.stamp(CONSTITUTION) else None
    memories = _knowledge(store, query, targets) if here else []
    for name, other in (others or {}).items():
        memories += [replace(each, repo=name) for each in _knowledge(other, query, [])]
    unique = {each.id: each for each in reversed(memories)}  # a fork has its origin's records
    whole = Context(tuple(each for each in memories if unique[each.id] is each), tuple(code), constitution)
    fitted = _fitted(whole, max_tokens * BYTES_PER_TOKEN)
    consulted(store, [memory.id for memory in fitted.memories])
    return fitted


def _targets(store: Store, checkout: Checkout, files: Sequence[str]) -> Iterator[Anchor]:
    """An agent lists whatever it has open, so one stray file mustn't cost it the rest."""
    for text in listed(files):
        try:
            place = target(store, text)
        except UsageError as error:
            store.note(str(error))
            continue
        source = checkout.source(place.path) if place.symbol else None
        if source and place.symbol and not source.find(place.symbol):
            store.note(f"{place.path} defines no {place.symbol} yet.")
            place = Anchor(place.path)
        yield place


def _knowledge(store: Store, task: str, targets: list[Anchor]) -> list[Knowledge]:
    records: dict[str, tuple[Record, str | None]] = {}
    for each in anchored(store, targets, follow=True) if targets else ():
        if each.record.type == "gotcha" or len(records) < _MOST_ANCHORED:
            records[each.record.id] = (each.record, each.anchor)
    paths = [each.path for each in targets]
    where = Filter(kinds=("memory", "source", "plan"))
    hits = search(
        store, task, where=where, repo=".", limit=_MOST_RELEVANT + len(records), files=paths, relevant=True
    ).results
    shared = [hit for hit in hits if hit.path and hit.id not in records]  # a private plan has no path
    catalog = store.catalog()
    for hit in shared[:_MOST_RELEVANT]:
        record = catalog.get(hit.id)
        is_long = hit.section and len(record.body) > _LONGEST_TEXT
        records[hit.id] = (replace(record, body=f"{hit.section}: {hit.snippet}") if is_long else record, None)
    drifts = drift_of(store, [record for record, _ in records.values()])
    return [
        Knowledge(
            id, record.type, record.title, _text(record), anchor, drifts[id].state if id in drifts else None
        )
        for id, (record, anchor) in records.items()
    ]


def _text(record: Record) -> str:
    text = shorten(record.body, _LONGEST_TEXT)
    return "" if text == record.title else text


def _matches(store: Store, checkout: Checkout, task: str, *, weight: bool, wait: bool) -> list[Code]:
    from oakgit.index.engine import IndexBusy
    from oakgit.search.code import search_code

    # With files to go on, the answer is worth having before a large repository is indexed.
    with suppress(IndexBusy):
        hits = search_code(
            store, task, limit=_MOST_MATCHES, weight=weight, wait=wait, checkout=checkout
        ).results
        relevant = [hit for hit in hits if hit.relevance != "low"]
        return [Code(hit.path, "matches", hit.symbol, hit.lines, hit.snippet) for hit in relevant]
    return []


def _fitted(whole: Context, room: int) -> Context:
    """Spend the budget in order of worth: titles, what gotchas say, some code, the other texts, more code."""
    gotchas_first = sorted(whole.memories, key=lambda each: each.type != "gotcha")
    kinds = [[each for each in whole.code if each.relation == relation] for relation in RELATIONS]
    code = [each for each in chain.from_iterable(zip_longest(*kinds)) if each]
    wishes: list[Knowledge | Code] = [
        *(replace(each, text="") for each in gotchas_first if each.type == "gotcha"),
        *(each for each in gotchas_first if each.type == "gotcha"),
        *(replace(each, text="") for each in gotchas_first if each.type != "gotcha"),
        *code[:_FIRST_CODE],
        *(each for each in gotchas_first if each.type != "gotcha"),
        *code[_FIRST_CODE:],
    ]
    room -= _size(Context(constitution=whole.constitution, omitted=len(wishes)))
    memories: dict[str, Knowledge] = {}
    kept: set[Code] = set()
    crowded = False
    for wish in wishes:
        if isinstance(wish, Code):
            if not crowded and _size(wish) <= room:
                room -= _size(wish)
                kept.add(wish)
            continue
        cost = _size(wish) - (_size(memories[wish.id]) if wish.id in memories else 0)
        if cost <= room:
            room -= cost
            memories[wish.id] = wish
        else:
            crowded |= wish.type == "gotcha"
    return Context(
        tuple(memories[each.id] for each in whole.memories if each.id in memories),
        tuple(each for each in whole.code if each in kept),
        whole.constitution,
        len(whole.memories) + len(whole.code) - len(memories) - len(kept),
    )


def _size(item: Context | Knowledge | Code) -> int:
    """Its bytes as JSON, which is longer than its markdown, so that both stay within the budget."""
    return len(json.dumps(asdict(item), ensure_ascii=False).encode(errors="replace")) + 2


def _memory_line(memory: Knowledge) -> str:
    said = memory.text
    if not said.startswith(memory.title.rstrip("…")):
        said = f"{memory.title}: {said}" if said else memory.title
    warning = {"changed": "its code has changed since", "gone": "its code is gone"}.get(memory.drift or "")
    facts = [memory.id, memory.repo and f"from {memory.repo}", memory.anchor, warning]
    return f"- [{memory.type}] {said} ({', '.join(filter(None, facts))})"


def _code_line(code: Code) -> str:
    line = " ".join(filter(None, ["-", str(Anchor(code.path, lines=code.lines)), code.symbol]))
    if code.relation == "matches":  # indented, it stays code whatever fences it holds
        return f"{line}\n\n{re.sub('(?m)^', ' ' * 6, code.detail)}\n"
    return f"{line}: {code.detail}" if code.detail else line
