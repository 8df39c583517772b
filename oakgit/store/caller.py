"""Who is calling: each interface says so once, when it opens its store."""

from enum import Enum
from typing import TYPE_CHECKING

from oakgit.git.repo import Repo

if TYPE_CHECKING:
    from oakgit.journal.identity import Origin


class Caller(Enum):
    SHELL = "shell"
    """A command or a Python program, whose environment may name an agent's session."""
    AGENT = "agent"
    """A call over MCP. The server's environment dates from its launch, and the agent can't see HEAD move."""
    PERSON = "person"
    """The web page. No agent's session is credited, even if one is running."""

    def origin(self, repo: Repo, session: str | None = None) -> "Origin":
        """The session to credit: the one given, else the one that this caller is known to be in."""
        from oakgit.journal.identity import Origin, identify

        if self is Caller.PERSON and not session:
            return Origin()
        return identify(repo, session, served=self is Caller.AGENT)
