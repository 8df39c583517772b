"""The private journal: sessions' events, which sessions are running, and the writes that oak has made."""

from collections.abc import Mapping

# Hooks import most of this package and `typing` is slow to load, so those modules use these aliases.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = Any
else:
    Json = object

JsonObject = dict[str, Json]
RawEvent = Mapping[str, Json]
"""An event that hasn't been cleaned, whose fields may be of any type."""
