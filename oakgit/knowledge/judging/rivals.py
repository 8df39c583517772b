"""Whether two words compete for one spot, as two databases do after "is stored in"."""

import re
from enum import IntEnum

from oakgit.knowledge.judging import vocabulary as english
from oakgit.knowledge.judging.clauses import Clause
from oakgit.knowledge.judging.pair import Pair, telling
from oakgit.knowledge.judging.roles import Word

_WAYS = dict.fromkeys(english.MEANS - {"by"}, "with") | dict.fromkeys(
    ("on", "at", "to", "into", "under"), "in"
)
_ADJECTIVE = re.compile(r"(less|ful|ble|ive|[ae]nt|al|ic|ed|ous|[lt]y)$")


class Rivalry(IntEnum):
    NONE = 0
    """Both can hold at once."""
    IF_CUED = 1
    """They compete if the newer clause is worded as a change."""
    PLAIN = 2


def rivalry(pair: Pair, old: Word, new: Word) -> Rivalry:
    """`old` is a word that only the older clause has, and `new` one that only the newer has."""
    if any(word.measure is not None or word.retired or word.role in ("verb", "scope") for word in (old, new)):
        return Rivalry.NONE
    moved, links = pair.new.verb == "change", {old.link, new.link}
    if {old.key, new.key} & english.SCOPES - {"local"} and not (moved and new.link == "to"):
        return Rivalry.NONE
    # How a thing is stored, by whom, where, and what is stored are all different spots.
    if not moved and len({_WAYS.get(link, link) for link in links - {""}}) > 1:
        return Rivalry.NONE
    objects = old.role == new.role == "object"
    kind = english.RIVALS.get(old.key)
    if kind is not None and kind == english.RIVALS.get(new.key) and "object" in (old.role, new.role):
        return Rivalry.PLAIN if objects else Rivalry.IF_CUED
    rambling = len(pair.old.value(old)) == 1 and (old.before or old.after)
    if not objects or rambling or not telling([old, new]) or links & {"and", "or"}:
        return Rivalry.NONE
    if (_has_place(pair.old) and not old.link) or (_has_place(pair.new) and not new.link):
        return Rivalry.NONE
    plain, cued = _by_verb(pair, old, new)
    return Rivalry.PLAIN if plain else Rivalry.IF_CUED if cued or moved else Rivalry.NONE


def _by_verb(pair: Pair, old: Word, new: Word) -> tuple[bool, bool]:
    """Whether the older clause's verb makes the two compete plainly, and whether it does given a cue."""
    verb = pair.old.verb
    names = old.name and new.name
    alike = _is_name(old) == _is_name(new)
    setting = any(word.key in english.SETTINGS for word in pair.old.words if word.role != "object")
    same_head = bool(old.before) and old.before == new.before
    # A database and a queue are no rivals, unless they serve one purpose or hold the same thing.
    unlike_tools = old.key in english.RIVALS and new.key in english.RIVALS
    if verb == "":
        if pair.old.has or pair.new.has:
            return False, False
        described = any(_ADJECTIVE.search(word.text) and not word.name for word in pair.new.value(new)[-1:])
        named = (old.name or new.name) and alike and not described
        return setting or (named and not (old.link or new.link)), named or same_head
    if verb == "use":
        purpose = same_head or any(
            word.role == "scope" or word.link in ("to", "as") for word in pair.old.words
        )
        return purpose and names, purpose or (old.name and alike and not unlike_tools)
    holding = verb in english.LOCATING - {"run", "go"} or old.link == "from"
    if unlike_tools and not holding:
        return False, False
    single = verb in english.EXCLUSIVE or old.link in english.MEANS | {
        "from",
        "as",
        "in",
        "at",
        "per",
        "under",
    }
    plain = verb in english.EXCLUSIVE - {"run", "go"} and (names or setting) and old.link == new.link
    return plain, single and (alike or holding or same_head)


def _is_name(word: Word) -> bool:
    """Many tools are spelled in lower case: a lone word that is no adjective may be one."""
    alone = not (word.before or word.after) and word.link not in english.PLACES
    return word.name or (alone and not _ADJECTIVE.search(word.text))


def _has_place(clause: Clause) -> bool:
    return clause.verb not in ("", "use") and any(
        word.role == "object" and word.link for word in clause.words
    )
