"""Decisions that were never adopted. oak's statuses don't say, so this reads `source_status`."""

import re

from oakgit.records.model import Record

PROPOSED, REJECTED = "proposed", "rejected"
_WORDS = {
    PROPOSED: r"propos|draft|pending|(?:in|under) review|on hold|deferred",
    REJECTED: r"reje[ctl]|declined|denied|withdrawn|not accepted|won'?t|abgelehnt|verworfen|rechazad|отклонен"
    r"|已?(?:拒绝|否决)|却下|거부",
}


def unadopted(record: Record) -> str | None:
    """PROPOSED for a decision that is still open, REJECTED for an option that was turned down, else None."""
    word = record.extra.get("source_status")
    kind = {"active": PROPOSED, "resolved": REJECTED}.get(record.status)
    return kind if word and kind and re.match(rf"\W*(?:{_WORDS[kind]})", str(word), re.I) else None
