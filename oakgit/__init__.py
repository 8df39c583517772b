"""Memory for coding agents and their teams, kept as markdown in git."""

# `typing` is not imported, because a hook pays for everything that this module loads.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.api import Filter, Record
    from oakgit.api.oak import Oak
    from oakgit.errors import OakError

__version__ = "0.2.0"
__all__ = ["Filter", "Oak", "OakError", "Record"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'oakgit' has no attribute {name!r}")
    from importlib import import_module

    module = {"Oak": "api.oak", "OakError": "errors"}.get(name, "api")
    return getattr(import_module(f"oakgit.{module}"), name)
