"""The words in which a decision record states its status, and the decisions that were never adopted.

oak's own statuses don't tell a proposal from a decision, or a rejected option from a retired one. So an
import keeps the authors' word as `source_status`.
"""

import re

from oakgit.records.model import Record

PROPOSED, REJECTED = "proposed", "rejected"

WORDS = {
    "accepted": (
        r"accepted|approved|adopted|decided|agreed|active|implemented|open|final|implementable|provisional"
        r"|experimental|in[ -]progress|amended|已?(?:采用|采纳|接受)|承認済?み?|採用|승인됨?|채택됨?"
        r"|akzeptiert|angenommen|beschlossen|acceptée?|adoptée?|validée?|aceptad[oa]|aprobad[oa]|aceit[oa]"
        r"|aprovad[oa]|accettat[oa]|approvat[oa]|geaccepteerd|zaakceptowan[aye]|przyjęt[aye]|accepterad"
        r"|godkänd|принято?"
    ),
    PROPOSED: (
        r"propos\w+|draft|pending|(?:in|under) review|on hold|deferred|提案中?|提议|草案|제안됨?"
        r"|vorgeschlagen|entwurf|propuest[oa]|voorgesteld|предложено"
    ),
    REJECTED: (
        r"rejected|declined|denied|withdrawn|not accepted|won'?t (?:do|fix|implement)|abgelehnt|verworfen"
        r"|zurückgezogen|rejetée?|refusée?|rechazad[oa]|rejeitad[oa]|descartad[oa]|recusad[oa]|rifiutat[oa]"
        r"|respint[oa]|afgewezen|odrzucon[aye]|avvisad|avslagen|avvist|afvist|zamítnuto|hylätty|reddedildi"
        r"|отклонено?|отклон[её]н[ао]?|відхилено|已?(?:拒绝|否决)|却下|棄却|거부됨?"
    ),
    "retired": (
        r"resolved|deprecated|depreciated|abandoned|obsoleted?|reverted|reversed|revoked|rescinded|retired"
        r"|dropped|cancell?ed|discarded|outdated|archived|no longer \w+|veraltet|obsolète|dépréciée?"
        r"|abandonnée?|obsolet[oa]|deprecat[oa]|verouderd|устарело?|已?(?:废止|废弃|弃用)|廃止|非推奨|폐기됨?"
    ),
    "superseded": (
        r"super[sc]ee?ded|replaced|(?:obsoleted|invalidated) by|overridden|sostituit[oa]|vervangen"
        r"|zastąpion[aye]|ersatt|erstattet|nahrazeno|ersetzt|abgelöst|remplacée?|reemplazad[oa]"
        r"|substitu[ií]d[oa]|sustituid[oa]|superad[oa]|замен[её]но?|(?:已?被.{0,30}?|已)(?:取代|替代)|置き?換え?|대체됨?"
    ),
}
"""By meaning, as regular expressions."""

UNKNOWN = "unknown"
"""The `source_status` of a decision record that may state a status which oak couldn't find."""


def meaning(status: str) -> str | None:
    """The key in WORDS of the word that opens a status, unless what follows may negate it: "採用しない"."""
    alone = r"(?![^\W\d_]| +(?![a-z])[^\W\d_])"
    return next((key for key in WORDS if re.match(rf"\W*(?:{WORDS[key]}){alone}", status, re.I)), None)


def unclear_status(record: Record) -> str | None:
    """The authors' words for the status of an active decision, if oak doesn't know them."""
    word = str(record.extra.get("source_status") or "")
    if not (word and record.type == "decision" and record.is_live):
        return None  # before `meaning`, whose patterns are slow to compile
    return None if meaning(word) in ("accepted", PROPOSED) else word


def unadopted(record: Record) -> str | None:
    """REJECTED for an option that was turned down, PROPOSED for a decision not known to be made, or None."""
    if unclear_status(record):
        return PROPOSED
    word = record.extra.get("source_status")
    kind = {"active": PROPOSED, "resolved": REJECTED}.get(record.status)
    return kind if word and kind and re.match(rf"\W*(?:{WORDS[kind]})", str(word), re.I) else None


def caveat(record: Record) -> str | None:
    """What to tell with a decision that may not be in force. A reader may know words that oak doesn't."""
    if word := unclear_status(record):
        return f'perhaps not adopted, its status is "{word[:60]}"'
    labels = {PROPOSED: "proposal, not yet decided", REJECTED: "rejected option, not to be reopened"}
    return labels.get(unadopted(record) or "")
