"""Using a derived database where nothing can be written, as in an agent's read-only sandbox."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path


def copy_in_memory(path: str) -> sqlite3.Connection:
    """A copy that this process can bring up to date, in autocommit."""
    # SQLite reads a write-ahead log only through the -shm file, which it can't create here.
    options = "mode=ro" if os.path.exists(f"{path}-shm") else "immutable=1"
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    with closing(sqlite3.connect(f"{Path(path).as_uri()}?{options}", uri=True)) as original:
        original.backup(copy)
    return copy
