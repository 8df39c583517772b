"""Memory for coding agents and their teams, kept as markdown in git."""

# `typing` is not imported, because a hook pays for everything that this module loads.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.api import Filter, Oak, OakError, Record

__version__ = "0.1.0"
__all__ = ["Filter", "Oak", "OakError", "Record"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'oakgit' has no attribute {name!r}")
    from oakgit import api

    return getattr(api, name)
