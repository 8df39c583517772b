"""The `oak` command. What must be quick starts here, before the command-line library is imported."""

import gc
import os
import sys

from oakgit import cores

_SERVERS = ("mcp", "ui")
# These commands begin by scanning the records, and change no file before that.
_PREFETCHING = """search memories show status context stale why log plans learnings decisions patterns
    entities sql report check remember resolve supersede reopen archive unarchive tag confirm observe
    decision"""


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        # Names and files are UTF-8 whatever the locale, which Python can only be told as it starts.
        command_line = (sys.executable, "-X", "utf8", *sys.orig_argv[1:])
        os.execv(sys.executable, [word.encode("utf-8", "surrogateescape") for word in command_line])
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by whoever started oak
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    arguments = sys.argv[1:]
    if arguments[:1] == ["-C"] and len(arguments) > 2:
        os.environ["OAK_ROOT"], arguments = os.path.abspath(arguments[1]), arguments[2:]
    words = arguments[1:] if arguments[:1] == ["ci"] else arguments
    command = words[0] if words else ""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy starts sooner, and oak's sums are small
    if command not in _SERVERS:
        gc.disable()  # a command is over before its cycles matter, and collecting slows every import
        cores.may_fork = True
    if command == "hook" and "--help" not in words:
        from oakgit.hooks import hook

        hook.main(words[1:])
        os._exit(0)  # all is written, and Python's teardown would be a tenth of a hook's time
    if command in _PREFETCHING.split():
        from oakgit.store import prefetch

        prefetch.start()
    from contextlib import suppress

    from oakgit.cli.main import run

    for stream, errors in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")  # type: ignore[union-attr]
    code = run(arguments)
    if command in _PREFETCHING.split():  # these leave nothing to clean up, and tearing numpy down is slow
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(code)
    gc.freeze()  # spares the collection at exit
    sys.exit(code)


if __name__ == "__main__":
    main()
