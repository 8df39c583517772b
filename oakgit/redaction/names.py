"""The names in a text that suggest a secret, such as `DB_PASSWORD` or "API key"."""

from __future__ import annotations

import re
from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# How surely a name's value is a secret.
NONE, LOGIN, VAGUE, SECRET, PASSWORD = range(5)

_TRANSLATED = (
    *("kennwort", "contraseña", "senha", "wachtwoord", "hasło", "lösenord", "пароль"),
    *("密码", "密碼", "パスワード", "비밀번호"),
)
SECRET_CUES = (
    *("pass", "pw", "secret", "token", "key", "cred", "auth", "psk", "salt", "pepper", "sonar.login"),
    *_TRANSLATED,
)
_LOGINS = ("login", "logon", "log in", "sign in", "sign-in", "user", "username", "admin", "account")
_ACRONYMS = {"PIN": PASSWORD, "PAT": SECRET}
WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
"""One word of a sentence or of an identifier."""
_IDENTIFIER = "abcdefghijklmnopqrstuvwxyz0123456789_-"

PUBLIC_KINDS = (
    "public|pub|publishable|site|cache|primary|foreign|idempotency|object|host|page|next|continuation"
    "|partition|sort|routing|lock|gpg|pgp|kms"
)
"""Kinds of key and token that are no secret."""
_SECRET_KINDS = (
    "api|app|access|secret|private|account|auth|signing|encryption|master|licen[cs]e|shared|subscription|hmac"
    "|admin|service|recovery"
)
# Matched against a name's last words, in lower case. The first match counts.
_RANKS = (
    (NONE, rf"(?:{PUBLIC_KINDS}) ?(?:key|token)s?$|public key token$"),
    (NONE, r"(?:first|second|third|last|final|one|single|each|tests?|render|proxy) pass$"),
    (PASSWORD, r"pass ?(?:wor[dt]|wd|phrase|code)(?: prod| production| staging| dev| test| old| new)?$"),
    (PASSWORD, r"(?:db|user|admin|root|smtp|mail|ftp|sql|redis|store|key|ssh|require) ?pass$"),
    (PASSWORD, r"\w ?pw$|\w pwd$|\bpsk$|de passe$"),
    (SECRET, r"(?:secret|\bpass|\bpwd?|(?:api|access|auth|refresh|bearer|bot|session) ?token)$"),
    (SECRET, rf"(?:{_SECRET_KINDS}) ?key$|secret key base$|masterauth$|sonar login$"),
    (NONE, r"\b(?:id|ids|hash|sha|digest|fingerprint|name|file|path|dir|url|uri|arn|ref|version|commit)$"),
    (SECRET, r"(?:passwords|secrets|api ?keys|\bcreds|credentials?)$"),
    (VAGUE, r"(?:\bkey|\bauth|authorization|key data|\bsalt|\bpepper)s?$"),
    (VAGUE, r"(?:password|secret|token|api ?key)s?\b"),
    (LOGIN, r"authenticate$"),
)


class Name:
    """One identifier or word, with the words just before it."""

    __slots__ = ("end", "rank", "start", "text")

    def __init__(self, start: int, end: int, text: str, rank: int) -> None:
        self.start, self.end, self.text, self.rank = start, end, text, rank

    @property
    def word(self) -> str:
        """Without the words before it."""
        return self.text.rpartition(" ")[2]

    @property
    def is_token(self) -> bool:
        return self.word.lower().endswith(("token", "tokens"))

    def may_hold(self, id: str) -> bool:
        """Whether an id could be its secret. A mere `key` is often a commit's hash or a UUID."""
        return self.rank > VAGUE or self.is_token or self.word.isupper() or len(id) not in (36, 40)

    @property
    def kind(self) -> str:
        """What its value is called in a warning."""
        return "password" if self.rank in (PASSWORD, LOGIN) else "assigned secret"


def find(text: str, lower: str) -> list[Name]:
    """The names in a text, in order."""
    found = {}  # by end, since one identifier may hold several cues
    for cue in filter(lower.__contains__, _LOGINS):
        for start, end in _identifiers(lower, cue):
            if lower[start:end] in (cue, f"{cue}s") and not lower.startswith("/", start - 1):
                found[end] = Name(start, end, text[start:end], LOGIN)
    for cue, rank in _ACRONYMS.items():
        for start, end in _identifiers(text, cue):
            if end == start + len(cue) and not (
                text[start - 1 : start].isalpha() or text[end : end + 1].isalpha()
            ):
                found[end] = Name(start, end, cue, rank)
    for cue in filter(lower.__contains__, SECRET_CUES):
        for start, end in _identifiers(lower, cue):
            words, rank = _ranked(text[max(0, start - 24) : end])
            if rank:
                found[end] = Name(start, end, words, rank)
    return [found[end] for end in sorted(found)]


def _identifiers(text: str, cue: str) -> Iterator[tuple[int, int]]:
    """Where each occurrence of a cue starts, and where the identifier that holds it ends."""
    start = text.find(cue)
    while start >= 0:
        rest = text[start + len(cue) : start + len(cue) + 32]
        end = start + len(cue) + len(rest) - len(rest.lstrip(_IDENTIFIER))
        yield start, end
        start = text.find(cue, end)


@lru_cache(1024)
def _ranked(text: str) -> tuple[str, int]:
    name = re.split(r"\\[nrt]|[^\w .-]", text)[-1]
    if name.lower().endswith(_TRANSLATED):
        return name, PASSWORD
    return name, _rank(" ".join(re.findall(WORD, name)[-4:]).lower())


@lru_cache(1024)
def _rank(words: str) -> int:
    return next((rank for rank, pattern in _RANKS if re.search(pattern, words)), NONE)
