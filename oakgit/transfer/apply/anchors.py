"""Anchoring new imports to the files and symbols that their text names, as `remember` does.

The anchors count as an edit made here, so a later import keeps them. They get no fingerprints, so that two
clones that import the same source write the same bytes.
"""

from collections.abc import Sequence

from oakgit.code.checkout import Checkout
from oakgit.git.repo import Repo
from oakgit.memories.anchoring import named_anchors
from oakgit.records.anchors import Anchor
from oakgit.transfer.source import Item


def inferred(repo: Repo, items: Sequence[Item]) -> dict[str, tuple[str, ...]]:
    """By path, the anchors of each memory whose text adds to those that its source gives."""
    records = [item.record for item in items if not item.exported]
    records = [record for record in records if record.kind == "memory" and record.is_live]
    checkout = Checkout(repo)
    if not (records and checkout.indexed):
        return {}
    texts = [([*map(Anchor.parse, record.files)], record.text) for record in records]
    found = {}
    for record, named in zip(records, named_anchors(checkout, texts), strict=True):
        # The line numbers in an old note are those of its day.
        places = (each.path if each.lines else str(each) for each in named)
        if (files := tuple(dict.fromkeys((*record.files, *places)))) != record.files:
            found[record.path] = files
    return found
