"""Checks on the numbers that callers pass to listings."""

from oakgit.errors import UsageError


def check_page(limit: int, offset: int = 0) -> None:
    if limit < 0 or offset < 0:
        raise UsageError("The limit and the offset can't be negative.")


def check_share(**values: float) -> None:
    for name, value in values.items():
        if not 0 <= value <= 1:
            raise UsageError(f"{name} must be from 0 to 1, not {value:g}.")
