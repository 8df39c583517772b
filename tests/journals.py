"""A coding agent at work, as its hooks tell oak about it."""

import itertools
import sqlite3
from contextlib import closing
from datetime import datetime

from oakgit import settings
from oakgit.git.repo import Repo
from oakgit.hooks import followup
from oakgit.journal import events

_keys = itertools.count()


class Agent:
    """With `at`, the session's clock starts then and moves a minute with each event."""

    def __init__(self, project, session, name="claude-code", at=None, transcript=None, **start):
        self.repo, self.session, self.name, self.transcript = (
            Repo.find(project.root),
            session,
            name,
            transcript,
        )
        self.clock = at and itertools.count(datetime.fromisoformat(f"{at}Z").timestamp(), 60)
        self.send("start", **{"source": "startup"} | start)

    def send(self, kind, **fields):
        event = {"kind": kind, "at": self.clock and next(self.clock), "transcript": self.transcript} | fields
        if events.record(self.repo, self.session, self.name, event):
            followup.capture(self.repo, self.session, self.name, event)
            followup.maintain(self.repo, settings.load(self.repo.root), kind)
        return self

    def asked(self, text):
        return self.send("prompt", text=text, key=f"prompt-{next(_keys)}")

    def uses(self, tool, error=None, output=None, **arguments):
        return self.send(
            "tool", key=f"call-{next(_keys)}", tool=tool, input=arguments, error=error, output=output
        )

    def replies(self, text="Done."):
        return self.send("reply", text=text)

    def ends(self):
        return self.send("end")


def outside_query(project, query, *values):
    """What another program finds in the database, with no help from oak."""
    path = project.root / ".oak/ci/activities.db"
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
        return db.execute(query, values).fetchall()


def files_holding(folder, word):
    return [path for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]
