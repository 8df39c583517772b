"""Which of Oka's categories a memory falls in."""

import re
from typing import NamedTuple

from oakgit.records.model import Record


class Category(NamedTuple):
    learning: str
    """What `learnings` lists it under."""
    type: str
    """That of a memory written with it."""
    entity: str
    """Its type in the entity graph."""


NAMES = {
    "architecture": Category("architecture", "discovery", "fact"),
    "bug_pattern": Category("bug_pattern", "gotcha", "pattern"),
    "convention": Category("convention", "discovery", "convention"),
    "domain_knowledge": Category("domain_knowledge", "discovery", "fact"),
    "pattern": Category("pattern", "discovery", "pattern"),
    "decision": Category("decision", "decision", "decision"),
    "bug": Category("bug_pattern", "gotcha", "pattern"),
    "performance": Category("pattern", "discovery", "pattern"),
    "security": Category("domain_knowledge", "gotcha", "fact"),
    "workflow": Category("convention", "discovery", "convention"),
    "dependency": Category("architecture", "discovery", "fact"),
    "code_quality": Category("convention", "discovery", "convention"),
}
"""The categories of learnings, and then those that only `observe` has."""
CATEGORIES = tuple(name for name, category in NAMES.items() if name == category.learning)
OBSERVED = ("architecture", "convention", *(name for name in NAMES if name not in CATEGORIES))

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
        if stated and (known := NAMES.get(category_name(stated))):
            return known.learning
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
