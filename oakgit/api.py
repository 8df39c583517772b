"""The operations, as users of the library see them."""

from oakgit.agents import fetch as fetching
from oakgit.errors import OakError
from oakgit.index.filters import Filter
from oakgit.index.store import Store
from oakgit.knowledge import reading, transitions
from oakgit.knowledge import remember as remembering
from oakgit.knowledge import status as standing
from oakgit.records.model import Record
from oakgit.team import doctor as health
from oakgit.team import setup

__all__ = ["Filter", "Oak", "OakError", "Record"]


class Oak(Store):
    """The knowledge of one repository. Each method is the function that the commands call."""

    init = setup.init
    deinit = setup.deinit
    reindex = health.reindex
    doctor = health.doctor

    remember = remembering.remember
    edit = remembering.edit
    file = remembering.file
    rewrite = remembering.rewrite
    show = fetching.show
    fetch = fetching.fetch
    memories = reading.memories
    log = reading.log

    resolve = transitions.resolve
    supersede = transitions.supersede
    reopen = transitions.reopen
    move = transitions.move
    archive = transitions.archive
    unarchive = transitions.unarchive
    tag = transitions.tag
    delete = transitions.delete

    status = standing.status
    commit = standing.commit
    restore = standing.restore
