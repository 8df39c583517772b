"""Running one command line, and showing its failure."""

import errno
import os
import sqlite3
from contextlib import ExitStack

from oakgit.cli import aliases
from oakgit.cli.invocation import Invocation, invocation
from oakgit.cli.output import echo, paint, safe, wants_json
from oakgit.errors import OakError


def run(arguments: list[str]) -> int:
    """Run one command line, and give its exit code."""
    try:
        with ExitStack() as cleanup:
            invocation.set(Invocation(cleanup))
            wants_json.set(False)
            _dispatch(aliases.translate(arguments))
    except SystemExit as done:
        return int(done.code or 0)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 1
    except OakError as error:
        return _fail(str(error) + _sandbox_advice(error.__context__), error.exit_code)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
        return _fail(message + _sandbox_advice(error))
    except sqlite3.OperationalError as error:
        return _fail(f"Can't use the index under .oak: {error}.")
    except UnicodeError:
        return _fail("The input is not UTF-8 text, so nothing was done. Convert it to UTF-8.")
    return 0


def _dispatch(arguments: list[str]) -> None:
    if arguments[:1] == ["search"]:
        from oakgit.cli import searching

        if options := searching.plain_options(arguments[1:]):
            return searching.answer(**options)
    else:
        # This raises unless they were UTF-8. A folder above the repository may have any name.
        "".join(word for word in arguments if not os.path.isabs(word)).encode()
    from oakgit.cli import root

    return root.dispatch(arguments)


def _sandbox_advice(error: BaseException | None) -> str:
    """Agents' sandboxes refuse a write with EROFS on Linux and EPERM on macOS."""
    if not isinstance(error, OSError) or error.errno not in (errno.EROFS, errno.EPERM):
        return ""
    return " In an agent's sandbox, use oak's MCP tools, which run outside it: oak_remember and the rest."


def _fail(message: str, code: int = 1) -> int:
    echo(f"{paint('error:', 'red', bold=True)} {safe(message)}", err=True)
    return code
