"""Checking that the names which records list are still in the code, and following those that moved."""

from collections.abc import Sequence

from oakgit.code.names import bare, best_holder, has, is_code, new_parameters
from oakgit.code.selection import role
from oakgit.evidence.history import CodeHistory
from oakgit.evidence.traces import CHANGED, GONE, SAME, Claim, Loss, Trace


def trace_names(history: CodeHistory, claims: Sequence[Claim]) -> dict[Claim, Trace]:
    checkout = history.checkout
    claims = sorted(claims, key=lambda claim: claim.anchor)
    current = history.current_paths({claim.anchor for claim in claims})
    homes = {claim: current[claim.anchor] for claim in claims if claim.anchor in current}
    left = {
        claim: [name for name in claim.names if not ((now := checkout.source(home)) and has(now, name))]
        for claim, home in homes.items()
    }
    holders = checkout.holders({bare(name) for names in left.values() for name in names})
    history.commits({homes[claim] for claim, names in left.items() if any(holders[bare(n)] for n in names)})

    def trace(claim: Claim) -> Trace:
        home, places, losses = homes[claim], [], []
        for name in claim.names:
            place = _follow(history, name, home, holders[bare(name)]) if name in left[claim] else home
            if isinstance(place, Loss):
                losses.append(place)
                continue
            places.append(place)
            if (source := checkout.source(place)) and (now := new_parameters(source, name)):
                losses.append(Loss(name, now))
        state = GONE if any(loss.is_gone for loss in losses) else CHANGED if losses else SAME
        return Trace(state, home, places=tuple(dict.fromkeys(places)), losses=tuple(losses))

    return {claim: trace(claim) if claim in left else Trace(SAME, claim.anchor) for claim in claims}


def _follow(history: CodeHistory, name: str, home: str, holders: Sequence[str]) -> str | Loss:
    """The file that a name moved to when it left `home`, or its loss."""
    checkout = history.checkout
    # Tests may still use a name that the code has dropped.
    others = [path for path in holders if is_code(path) and (role(path) != "test" or role(home) == "test")]
    holder = best_holder(checkout, name, others)
    if holder is None:
        return Loss(name)
    removal = history.removal(home, lambda source: has(source, name))
    if removal is None:
        return holder
    gained = [
        after.path
        for before, after in history.changes(removal[0])
        if has(after, name) and not (before and has(before, name))
    ]
    if not gained and checkout.stamp(home):
        return Loss(name, elsewhere=True)
    return best_holder(checkout, name, [path for path in gained if path in others]) or holder
