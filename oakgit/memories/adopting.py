"""Bringing a memory from elsewhere into this checkout."""

from oakgit.elsewhere.scope import of_ids
from oakgit.errors import OakError
from oakgit.files import personal_folder
from oakgit.memories import transitions
from oakgit.memories.remember import Saved
from oakgit.records.model import LINKS
from oakgit.store.store import Store
from oakgit.writes.writing import writing


def adopt(store: Store, id: str, *, session: str | None = None) -> Saved:
    """Move a personal memory into the team's store, or copy one from another branch or repository."""
    holder = of_ids(store, id, writable=False)
    catalog = holder.catalog()
    record = catalog.get(id)
    if holder is store or record.kind != "memory":
        raise OakError(f"{record.id} is not a memory from elsewhere, so there is nothing to bring here.")
    text = (catalog.source.read(record.path) or b"").decode()
    with writing(store, session=session) as writer:
        if writer.text(record.path) is not None:
            raise OakError(f"{record.path} exists here already.")
        # A branch's file keeps its bytes, so that the branch still merges cleanly.
        writer.put(record.path, writer.mask_file(record.path, text), record=record)
        if catalog.source.repo.common_dir != store.repo.common_dir:  # what it links to stays behind
            writer.edit(record, **{link: () for link in LINKS if getattr(record, link)})
        saved = Saved.of(record, writer.commit("remember"))
    if holder.repo.root == personal_folder():
        transitions.delete(holder, record.id, reason=f"Moved to {store.repo.root}")
    return saved
