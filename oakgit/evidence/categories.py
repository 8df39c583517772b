"""Which of Oka's categories a memory falls in."""

import re

from oakgit.records.model import Record

CATEGORIES = ("architecture", "bug_pattern", "convention", "domain_knowledge", "pattern", "decision")

OBSERVED = {
    "architecture": "architecture",
    "bug": "bug_pattern",
    "convention": "convention",
    "performance": "pattern",
    "security": "domain_knowledge",
    "workflow": "convention",
    "dependency": "architecture",
    "code_quality": "convention",
}
"""The categories of an observation, each with that of the learning that it becomes."""

NAMES = {name: name for name in CATEGORIES} | OBSERVED
"""Both kinds of name, each with the category that it means."""

_BY_TYPE = {
    "decision": "decision",
    "trade_off": "decision",
    "gotcha": "bug_pattern",
    "bug_fix": "bug_pattern",
}
_DECISION_FOLDER = re.compile(r"(?i)(?:^|/)(?:adrs?|[\w-]*decisions?)[/-]")
_CONVENTION = re.compile(r"^(?:always|never|do not|don't|prefer|use|avoid)\b|\b(?:must|should|convention)\b")
_ARCHITECTURE = re.compile(r"\b(?:architecture|layer(?:s|ed)?|depends on|talks to|consists of|is built on)\b")


def category_name(stated: object) -> str:
    """`Bug pattern` as `bug_pattern`."""
    return re.sub(r"[ -]", "_", str(stated).lower())


def category(record: Record) -> str:
    """The one that its writer or its importer stated, else one from its type, its tags or its title."""
    for stated in (record.extra.get("category"), record.extra.get("source_type")):
        if stated and (name := NAMES.get(category_name(stated))):
            return name
    if record.type in _BY_TYPE:
        return _BY_TYPE[record.type]
    if record.kind == "source" and _DECISION_FOLDER.search(record.path):
        return "decision"
    if tagged := next((name for name in map(category_name, record.tags) if name in CATEGORIES), None):
        return tagged
    title = record.title.lower()
    if _CONVENTION.search(title):
        return "convention"
    return "architecture" if _ARCHITECTURE.search(title) else "domain_knowledge"
