"""One module for each coding agent: where its settings are, what its hooks send and what they accept.

Hooks import these modules, so `parts`, which only installing calls, does its own imports.
"""

import sys

from oakgit.errors import UsageError
from oakgit.journal import JsonObject

Payload = JsonObject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol, TypedDict

    from oakgit.agents.install.parts import Part as Part

    class HookEvent(TypedDict, total=False):
        """A payload in the form that all agents share. `journal.Event` lists the kinds."""

        kind: str
        """Empty if the event isn't worth recording."""
        session: str
        cwd: str | None
        transcript: str | None
        stamp: str | None
        key: str | None
        text: str | None
        source: str
        parent: str | None
        name: str | None
        subagent: str | None
        tool: str | None
        input: Any
        output: Any
        error: str | None
        ms: object
        files: list[str]
        plan: str | None
        """A plan that the event states."""
        roots: list[str]
        """The workspace's folders, if there are several."""
        listens: bool
        """Whether the agent accepts context in the answer to this event."""
        briefs: bool
        """Whether this prompt carries the briefing, if the session hasn't had it."""
        forgets: bool
        """Whether the agent has dropped what it was told."""

    class Adapter(Protocol):
        TITLE: str
        MARKER_PATHS: tuple[str, ...]
        """Paths, in the repository or under `~`, that show the agent to be in use."""
        ADVICE: str
        """What the user must still do after installing."""
        SUBFOLDER_WARNING: str
        """What fails if the agent starts in a subfolder, unless its parts for `subfolders` are installed."""

        def parts(self, local: bool) -> list[Part]:
            """What to install. `local` prefers the settings that are not meant to be committed."""

        def parse(self, payload: Payload) -> HookEvent: ...

        def answer(self, payload: Payload, context: str) -> Payload | None:
            """What to print, if anything."""

else:
    HookEvent = Part = Adapter = object  # only annotations use them


NAMES = ("claude-code", "codex", "cursor", "gemini", "copilot", "devin", "windsurf", "opencode")

_ALIASES = {
    "claude": "claude-code",
    "gemini-cli": "gemini",
    "vscode": "copilot",
    "vscode-copilot": "copilot",
    "github-copilot": "copilot",
}


def canonical(name: str) -> str:
    """An agent's name, from any usual spelling of it."""
    spelling = "-".join(name.lower().replace("_", " ").split())
    if _ALIASES.get(spelling, spelling) not in NAMES:
        raise UsageError(f"{name!r} is not an agent that oak knows. Choose from {', '.join(NAMES)}.")
    return _ALIASES.get(spelling, spelling)


def load(name: str) -> Adapter:
    module = f"{__name__}.{name.replace('-', '_')}"
    __import__(module)
    return sys.modules[module]
