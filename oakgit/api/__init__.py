"""The operations and their result types: all that a front end may import from below it.

`names.py` lists them. Importing them all would take longer than most commands do, so each is imported on
first use.
"""

import os
import re
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING


@cache
def _origins() -> dict[str, tuple[str, str]]:
    """For each name in `names.py`, its module and its name there. A regex is quicker than `ast`."""
    with open(os.path.join(os.path.dirname(__file__), "names.py"), encoding="utf-8") as file:
        imports = re.findall(r"(?m)^from (\S+) import (\([^)]*|.*)", file.read())
    return {
        alias or name: (module, name)
        for module, names in imports
        for name, alias in re.findall(r"(\w+)(?: as (\w+))?", names)
    }


if TYPE_CHECKING:
    from oakgit.api.names import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name not in _origins():
            raise AttributeError(f"module 'oakgit.api' has no attribute {name!r}")
        module, original = _origins()[name]
        globals()[name] = getattr(import_module(module), original)
        return globals()[name]
