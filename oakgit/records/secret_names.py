"""Files under oak/ whose names hold a secret. oak needs the real path to read one, so it is masked on output.

Every command's output passes through here, so `redaction` is imported only for a name that oak didn't make.
"""

import re

_OWN_NAME = re.compile(r"(?<=/)[a-z0-9-]+-[a-z]-[a-z0-9]{10}\.md$")
"""A file's name as oak makes it, from a title that is already masked."""
_OWN_FOLDER = re.compile(r"oak/[a-z]+/\d{4}-\d\d/")
_PATH = re.compile(r"oak/.{1,300}?\.md(?!/)", re.I)
_BETWEEN_MARKUP = re.compile(r'\\.|[^"<\\]+')
"""Masking these one by one keeps JSON's quotes and escapes, and HTML's tags."""


def has_secret_name(path: str) -> bool:
    rest = _OWN_NAME.sub("", path)
    if _OWN_FOLDER.fullmatch(rest):
        return False
    from oakgit import redaction

    return redaction.is_in_name(rest)


def mask_paths(text: str) -> str:
    """Text, JSON or HTML without the secrets in the paths that it shows."""

    def masked(path: re.Match[str]) -> str:
        if not has_secret_name(path[0]):
            return path[0]
        from oakgit import redaction

        return _BETWEEN_MARKUP.sub(lambda part: redaction.mask(part[0])[0], path[0][:-3]) + path[0][-3:]

    return _PATH.sub(masked, text)
