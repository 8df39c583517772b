"""Keeping a long-lived server's memory flat under glibc."""

import ctypes
import platform

_M_ARENA_MAX = -8  # from malloc.h


def share_one_arena() -> None:
    """Call this before any thread starts.

    glibc gives new threads arenas of their own, up to eight a core, and each keeps what was freed in it.
    Tantivy starts threads for every update, so a server would gain megabytes with each write.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
