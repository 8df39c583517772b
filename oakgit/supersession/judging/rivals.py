"""Whether two values compete for one spot, as two databases do after "is stored in".

What a thing acts on is seldom one of a kind: a job that loads X may well load Y. How, where and by whom
it is done usually is. Even then the two must be the same sort of thing, or the newer one worded as a change:
docs are written in Markdown, and in English too.
"""

import re

from oakgit.supersession.judging import vocabulary as english
from oakgit.supersession.judging.pair import Pair
from oakgit.supersession.judging.roles import Word

_WAYS = dict.fromkeys(english.MEANS - {"by"}, "with")
_WAYS |= dict.fromkeys(("on", "at", "to", "into", "under"), "in")
_ADJECTIVE = re.compile(r"(less|ful|ble|ive|[ae]nt|al|ic|ed|ous|ly|ity)$")


def compete(pair: Pair, old: Word, new: Word) -> bool:
    """`old` is a word that only the older clause has, and `new` one that only the newer has."""
    if any(word.measure is not None or word.retired or word.role in ("verb", "scope") for word in (old, new)):
        return False
    moved, links = pair.new.verb == "change", {old.link, new.link}
    # A test that runs on Linux may run on Windows too.
    if {old.key, new.key} <= english.SCOPES and not moved:
        return False
    # How a thing is stored, by whom, where, and what is stored are all different spots.
    if not (moved or pair.old.verb == "do") and len({_WAYS.get(link, link) for link in links - {""}}) > 1:
        return False
    objects = old.role == new.role == "object"
    kinds = english.RIVALS.get(old.key), english.RIVALS.get(new.key)
    if kinds[0] is not None and kinds[0] == kinds[1]:
        return objects or (pair.cued and "object" in (old.role, new.role))
    if not objects or links & {"and", "or"} or (pair.old.has and not pair.old.verb):
        return False
    if pair.old.verb == "change":
        return old.link == new.link == "to"
    if moved:
        chosen = pair.old.verb in english.CHOOSING and _is_name(pair.new.value(new))
        return bool(old.link) or chosen or not pair.old.verb
    if (pair.old.verb in english.SHARED and old.link != "as") or (old.link != new.link and not pair.cued):
        return False
    return _by_verb(pair, pair.old.value(old), pair.new.value(new), unlike_tools=None not in kinds)


def _by_verb(pair: Pair, was: list[Word], now: list[Word], *, unlike_tools: bool) -> bool:
    """Whether the older clause's verb has room for only one of two values."""
    verb, old, new = pair.old.verb, was[0], now[0]
    # "Android: Picker" is a heading, and says nothing.
    if not verb and not re.search(r"\b(is|are|be)\b|=", pair.old.text):
        return _is_setting(pair)
    if not (verb or old.link):
        return _as_what_it_is(pair, was, now)
    if verb in english.LOCATING and old.link:
        return bool(new.link) or pair.new.verb in english.CHOOSING | {""}
    if not old.link and not was[-1].text.endswith("ly"):
        return verb in english.CHOOSING and _as_choices(pair, was, now, unlike_tools)
    # A database and a queue are no rivals, and what one thing is used by, another may be too.
    if unlike_tools or (pair.old.passive and verb == "use"):
        return False
    return _as_ways(pair, was, now)


def _as_what_it_is(pair: Pair, was: list[Word], now: list[Word]) -> bool:
    """ "The ORM is Prisma" names the one ORM, where "the ORM is slow" says one of many things about it."""
    if pair.new.has or (now[0].link and not pair.cued):
        return False
    if _is_setting(pair):
        return True
    named = any(word.name for word in was + now) and (now[-1].name or not _ADJECTIVE.search(now[-1].text))
    return named or _of_a_kind(pair, was, now)


def _is_setting(pair: Pair) -> bool:
    return any(word.key in english.SETTINGS for word in pair.old.words if word.role == "subject")


def _as_choices(pair: Pair, was: list[Word], now: list[Word], unlike_tools: bool) -> bool:
    """A service uses many things, but only one for a given purpose."""
    purpose = pair.old.verb != "use" or any(
        word.role == "scope" or word.link in ("to", "as") or (word.text.endswith("ing") and not word.before)
        for word in pair.old.words
    )
    if _of_a_kind(pair, was, now) or was[-1].key == now[-1].key:
        return True
    if purpose:
        return pair.cued or (_is_name(was) and _is_name(now))
    return pair.cued and was[0].name and _is_name(now) and not unlike_tools


def _as_ways(pair: Pair, was: list[Word], now: list[Word]) -> bool:
    """The two follow a preposition, and say how, where or by whom."""
    link, verb = was[0].link, pair.old.verb
    if not (now[0].link or now[0].text.endswith("ly")):
        return False
    # "Written to stdout" and "written in JSON".
    if {link, now[0].link} == {"to", "in"}:
        return False
    if _of_a_kind(pair, was, now):
        return True
    names = _is_name(was), _is_name(now)
    if pair.cued:
        # "Built with Docker", then "with debug symbols"; "runs in parallel", then "in Docker".
        return names[0] == names[1] or (verb != "run" and not (names[0] and link in english.MEANS))
    if link in english.MEANS | {"as", "per", "from"}:
        return all(names) or (verb in english.EXCLUSIVE and link != "from" and not names[0])
    return all(names) and verb in english.EXCLUSIVE | {""}


def _of_a_kind(pair: Pair, was: list[Word], now: list[Word]) -> bool:
    """As "FIFO order" and "priority order" are, "HMAC-SHA1" and "HMAC-SHA256", or two paths."""
    old, new = was[-1], now[-1]
    if old.key == new.key:
        return old.key in english.SETTINGS or pair.cued
    alike = old.key.lstrip("-")[:3] == new.key.lstrip("-")[:3] or ("/" in old.key and "/" in new.key)
    return old.name and new.name and alike


def _is_name(value: list[Word]) -> bool:
    """Many tools are spelled in lower case: a lone word that is no adjective may be one."""
    first = value[0]
    alone = len(value) == 1 and first.link not in english.PLACES - {"from"}
    return first.name or (alone and not first.common and not _ADJECTIVE.search(first.text))
