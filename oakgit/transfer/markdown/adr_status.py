"""A decision record's status, from the words that its authors used."""

import re
from dataclasses import dataclass

from oakgit.records.adoption import PROPOSED, REJECTED, WORDS, meaning
from oakgit.transfer.markdown.outline import EMOJI, plain

_SUPERSEDED = WORDS["superseded"]
_ENDED = f"{WORDS[REJECTED]}|{WORDS['retired']}"
_ACTIVE = f"{WORDS['accepted']}|{WORDS[PROPOSED]}"
_WORD = re.compile(
    rf"(?<![a-z])(?:(?P<superseded>{_SUPERSEDED})|(?P<resolved>{_ENDED})|(?P<active>{_ACTIVE}))(?![a-z])",
    re.I,
)
# What may precede a status within its clause: "2021-03-04: this ADR has now been ...".
_LEAD_IN = re.compile(
    r"(?:[\W\d_]|\b(?:this|it|adr|decision|record|document|proposal|is|was|has|been|now|later|then|and|but|since"
    r"|fully|formally|marked|as|status|note|update|warning|important|caution)\b)*+",
    re.I,
)
_CLAUSE_END = re.compile(r"\n|[.;,](?:\s|$)|[(（。，|→]|->|\s[-–—/]\s")
_PARTLY = re.compile(
    r"\bpart(?:ly|ial|ially|s? of)\b|\bin part\b|\b(?:not|never|to be|will be|may be)[\s-]+\w+ed\b|部分|一部",
    re.I,
)
_UNCHOSEN = re.compile(r"~~[^~]++~~|<(s|del|strike)>[^<]*+</\1>|\[ \][^\n[]*+|☐[^\n☑☒]*+")
_BADGE = re.compile(r"!\[[^][]*+\]\([^()]*?/badge/\w+-([^()-]++)[^()]*+\)")


@dataclass(frozen=True)
class AdrStatus:
    status: str
    """`active`, `resolved` or `superseded`."""
    word: str
    """As the authors wrote it."""
    text: str
    """The statement, with the links that name a successor."""
    understood: bool = True
    """False if it has words that oak doesn't know, which agents are then told as they are."""


def parse(text: str) -> AdrStatus | None:
    """The status that a status field or section gives."""
    text = "\n".join(line for line in text[:2000].split("\n") if not _lists_the_choices(line))
    text = _BADGE.sub(r"\1", _UNCHOSEN.sub("", text)).strip()
    if _is_unfilled(text):
        chosen = re.findall(r"\*\*([^*]+)\*\*", text)
        return parse(chosen[0]) if len(chosen) == 1 else None
    clauses = _clauses(text)
    if not clauses:  # such as "❌"
        return None if text.isascii() else AdrStatus("active", plain(text)[:60], text, understood=False)
    if ended := ending(text):
        return ended
    if meaning(clauses[0]) == PROPOSED and (later := _acceptance(text)):
        return AdrStatus("active", later, text)
    word = _WORD.search(clauses[0])
    # An unknown word before it, or letters joined to it, may negate it: "nicht angenommen", "未承認".
    leads = word and _LEAD_IN.fullmatch(clauses[0], 0, word.start()) and meaning(clauses[0][word.start() :])
    if word and leads and not _PARTLY.search(clauses[0]):
        return AdrStatus(str(word.lastgroup), word[0], text)
    is_partial = bool(word and _PARTLY.search(clauses[0]))
    return AdrStatus("active", re.sub(r"^\W+", "", clauses[0])[:60], text, understood=is_partial)


def _acceptance(text: str) -> str | None:
    """The word with which the first line goes on to accept a proposal: "Proposed → Accepted"."""
    for clause in _clauses(text.partition("\n")[0]):
        lead_in = _LEAD_IN.match(clause)
        rest = clause[lead_in.end() if lead_in else 0 :]
        if (
            (word := _WORD.match(rest))
            and meaning(rest) == "accepted"
            and _LEAD_IN.fullmatch(rest, word.end())
        ):
            return word[0]
    return None


def ending(text: str, *, strict: bool = False) -> AdrStatus | None:
    """A status that ends the decision, if any clause opens with one: "Accepted, later superseded by 7".

    `strict` is for text outside a status field: the first clause must say that and little else.
    """
    found = None
    for clause in _clauses(text[:2000])[: 1 if strict else None]:
        lead_in = _LEAD_IN.match(clause)
        word = _WORD.match(clause, lead_in.end() if lead_in else 0)
        if not word or word["active"] or _PARTLY.search(clause[word.end() :]):
            continue
        rest = clause[word.end() :]
        # "Rejected alternatives" and "Superseded by: none" end nothing.
        if re.match(
            r"(?i)\W*by\W*(?:n/?a|none|nothing|tbd|$)| (?:alternative|option|ADR)s?\b(?!\W*\d)", rest
        ):
            continue
        if strict and not re.match(r"(?i)\W*(?:$|(?:by|in favou?r|as of|on|since)\b)", rest):
            continue
        if word["superseded"] or re.match(r"(?i)\W*(?:by|in favou?r of)\W+(?:ADR\W*)?\d", rest):
            return AdrStatus("superseded", word[0], text)
        found = found or AdrStatus("resolved", word[0], text)
    return found


def successor(ended: AdrStatus) -> str:
    """The part of the statement that may name what replaced the decision."""
    after = ended.text[max(ended.text.find(ended.word), 0) :]
    if ended.status != "superseded" and not re.search(r"(?i)\b(?:by|in favou?r of)\b", after):
        return ""
    after = re.split(r"(?i)\b(?:super[sc]edes|amends|amended|relate[sd]|extends)\b", after)[0]
    # A paragraph of explanation may cite any other decision.
    wanted = re.compile(rf"(?i)^\s*(?:[-*+] |\[|by\b|see\b|adr)|{_SUPERSEDED}|{_ENDED}")
    return "\n".join(filter(wanted.search, after.split("\n\n")))


def has_status_word(text: str) -> bool:
    """Whether a status word is near the start, so that the text is no table heading or line of prose."""
    return bool(_WORD.search(plain(_BADGE.sub(r"\1", text[:300]))[:60]))


def starts_with_status(text: str) -> bool:
    return bool(_WORD.match(re.sub(r"^\W+", "", plain(EMOJI.sub("", text[:300])))))


def _clauses(text: str) -> list[str]:
    text = re.sub(r"\[[xX]\]", "", EMOJI.sub("", text))
    lines = "\n".join(plain(line) for line in text.split("\n"))
    return [clause.strip() for clause in _CLAUSE_END.split(lines) if re.search(r"[^\W\d_]", clause)]


def _lists_the_choices(line: str) -> bool:
    """A template's list of the words that an author may use, left in the record."""
    quoted = re.findall(r"""["“'`](\w+)""", line)
    introduced = re.search(r"(?i)\b(?:statuses|values|one of)\b", line)
    return len(_WORD.findall(line if introduced else " ".join(quoted))) > 2


def _is_unfilled(text: str) -> bool:
    """A template's `proposed | accepted | rejected`, which nobody filled in."""
    choices = re.split(r"[|/]", plain(text.split("\n")[0]))
    return sum(bool(_WORD.match(choice.strip())) for choice in choices) > 2
