"""The one kind of failure that oak reports, which each interface renders once."""

from enum import StrEnum


class OakError(Exception):
    """Something that the user can mend. The message says what went wrong and what to do."""

    exit_code = 1


class UsageError(OakError):
    """A call that is wrong whatever the repository holds."""

    exit_code = 2


class Flaw(StrEnum):
    """What is wrong with a file, for code that must tell the cases apart."""

    BROKEN = "broken"
    CONFLICT = "conflict"
    DUPLICATE_ID = "duplicate_id"
    DUPLICATE_KEY = "duplicate_key"
    TOO_LARGE = "too_large"


class FileError(OakError):
    """A file that can't be read as what it should be."""

    def __init__(
        self, path: str, line: int, cause: str, kind: Flaw = Flaw.BROKEN, key: str | None = None
    ) -> None:
        super().__init__(f"{path}:{line}: {cause}")
        self.path = path
        self.line = line
        self.cause = cause
        self.kind = kind
        self.key = key
        """The header key whose value was skipped, if the rest of the file could be read."""
