"""The one kind of failure that oak reports, which each interface renders once."""


class OakError(Exception):
    """Something that the user can mend. The message says what went wrong and what to do."""

    exit_code = 1


class UsageError(OakError):
    """A call that is wrong whatever the repository holds."""

    exit_code = 2


class FileError(OakError):
    """A file that can't be read as what it should be."""

    def __init__(self, path: str, line: int, cause: str) -> None:
        super().__init__(f"{path}:{line}: {cause}")
        self.path = path
        self.line = line
        self.cause = cause
