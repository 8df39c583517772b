"""What an agent should know before a task, within a budget of tokens."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import chain, zip_longest

from oakgit.code.checkout import Checkout
from oakgit.context.notes import BYTES_PER_TOKEN, IN_FULL, LINE_BYTES
from oakgit.context.past import past_changes
from oakgit.context.question import Chosen, ask
from oakgit.context.requests import record_request
from oakgit.context.touches import Touch
from oakgit.elsewhere.combined import ALL, HERE, origin_of
from oakgit.elsewhere.scope import of_repo
from oakgit.errors import UsageError
from oakgit.mining.lookup import PastChange
from oakgit.parsing import listed
from oakgit.prose import shorten, unquoted
from oakgit.records import adoption
from oakgit.records.anchors import Anchor
from oakgit.records.markdown import headings_as_labels
from oakgit.search.impact import RELATIONS, Code, impact
from oakgit.store.path_arguments import target
from oakgit.store.store import Store

CONSTITUTION = "oak/constitution.md"
FEWEST_TOKENS = 50
_MOST_MATCHES = 5
_LONGEST_TEXT = 700
_FEWEST_CODE, _FIRST_CODE = 2, 8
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
    caveat: str | None = None
    """That it was only proposed or was rejected, is from elsewhere, or may replace or be replaced."""


@dataclass(frozen=True)
class Context:
    memories: tuple[Knowledge, ...] = ()
    code: tuple[Code, ...] = ()
    constitution: str | None = None
    omitted: int = 0
    """How many more there were than the budget had room for."""
    history: tuple[PastChange, ...] = ()
    """Reverts and fixes behind the code."""

    @property
    def markdown(self) -> str:
        sections = {
            "Anchored to these files": [_memory_line(each) for each in self.memories if each.anchor],
            "Relevant to the task": [_memory_line(each) for each in self.memories if not each.anchor],
            "From git's history of this code": [f"- {each.label}: {each.text}" for each in self.history],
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
    repo: str | None = None,
) -> Context:
    """Memories anchored to `files`, knowledge relevant to the task, and the code that it may touch.

    Other branches, followed repositories and personal memory count too, unless `repo` names one repository.
    """
    if max_tokens < FEWEST_TOKENS:
        raise UsageError(f"A context needs at least {FEWEST_TOKENS} tokens. Raise the limit.")
    if repo not in (None, ALL) and of_repo(store, repo) is store:
        repo = HERE
    checkout, here = Checkout(store.repo), repo in (None, HERE, ALL)
    targets = list(_targets(store, checkout, files))
    if not (task.strip() or targets):
        raise UsageError("Say what the task is, or name the files that it touches.")
    query = unquoted(task).strip() or " ".join(each.path for each in targets)
    # The code comes first, since a command is meanwhile checking the records' files in another process.
    code, history, constitution = [], [], None
    if here and store.source is None:
        code = impact(store, checkout, query, targets)
        shown = {(each.path, each.symbol) for each in code}
        matches = _matches(store, checkout, query, weight=weight, wait=not targets) if task.strip() else []
        code += [each for each in matches if (each.path, each.symbol) not in shown]
        places = [Anchor(each.path, each.symbol, each.lines) for each in matches]
        history = past_changes(store, task, targets, places)
        constitution = CONSTITUTION if checkout.signature(CONSTITUTION) else None
    whole = Context(tuple(_knowledge(store, task, targets if here else [], repo)), tuple(code), constitution)
    fitted = _fitted(replace(whole, history=tuple(history)), max_tokens * BYTES_PER_TOKEN)
    record_request(store, [memory.id for memory in fitted.memories])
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


def _knowledge(store: Store, task: str, targets: list[Anchor], repo: str | None) -> list[Knowledge]:
    touched = [Touch(each.path, changed=True, lines=each.lines, symbol=each.symbol) for each in targets]
    with store.steady():
        found = ask(store, task=task, touched=touched, explicit=True, repo=repo).found
    return [
        Knowledge(
            *(each.record.id, each.record.type, each.record.title),
            text=_text(each),
            anchor=each.anchor,
            drift=each.drift.state if each.drift else None,
            repo=getattr(each.record, "repo", None),
            caveat=_caveat(each),
        )
        for each in found
    ]


def _caveat(found: Chosen) -> str | None:
    origin = origin_of(found.record)
    parts = [adoption.caveat(found.record), origin and f"from {origin}", found.pair]
    return "; ".join(filter(None, parts)) or None


def _text(found: Chosen) -> str:
    text = shorten(found.excerpt or headings_as_labels(found.record.body), _LONGEST_TEXT)
    return "" if text == found.record.title else text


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
    """Spend the budget in tiers: gotchas, a line for each other memory, the best in full, history, code."""
    gotchas = [each for each in whole.memories if each.type == "gotcha"]
    others = [each for each in whole.memories if each.type != "gotcha"]
    kinds = [[each for each in whole.code if each.relation == relation] for relation in RELATIONS]
    code = [each for each in chain.from_iterable(zip_longest(*kinds)) if each]
    wishes: list[Knowledge | PastChange | Code] = [
        *(replace(each, text="") for each in gotchas),
        *gotchas,
        *(replace(each, text="") for each in others),
        *code[:_FEWEST_CODE],
        *(replace(each, text=shorten(each.text, LINE_BYTES)) for each in others),
        *others[:IN_FULL],
        *whole.history,
        *code[_FEWEST_CODE:_FIRST_CODE],
        *others[IN_FULL:],
        *code[_FIRST_CODE:],
    ]
    room -= _size(Context(constitution=whole.constitution, omitted=len(wishes)))
    memories: dict[str, Knowledge] = {}
    kept: set[PastChange | Code] = set()
    crowded = False
    for wish in wishes:
        if not isinstance(wish, Knowledge):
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
        len(whole.memories) + len(whole.history) + len(whole.code) - len(memories) - len(kept),
        tuple(each for each in whole.history if each in kept),
    )


def _size(item: Context | Knowledge | PastChange | Code) -> int:
    """Its bytes as JSON, which is longer than its markdown, so that both stay within the budget."""
    return len(json.dumps(asdict(item), ensure_ascii=False).encode(errors="replace")) + 2


def _memory_line(memory: Knowledge) -> str:
    said = memory.text
    if not said.startswith(memory.title.rstrip("…")):
        said = f"{memory.title}: {said}" if said else memory.title
    warning = {"changed": "code that it names has changed", "gone": "code that it names is gone"}.get(
        memory.drift or ""
    )
    facts = [memory.id, memory.anchor, warning, memory.caveat]
    return f"- [{memory.type}] {said} ({', '.join(filter(None, facts))})"


def _code_line(code: Code) -> str:
    line = " ".join(filter(None, ["-", str(Anchor(code.path, lines=code.lines)), code.symbol]))
    if code.relation == "matches":  # indented, it stays code whatever fences it holds
        return f"{line}\n\n{re.sub('(?m)^', ' ' * 6, code.detail)}\n"
    return f"{line}: {code.detail}" if code.detail else line
