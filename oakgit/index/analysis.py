"""Text as the index sees it: folded words, their stems, and identifiers both whole and in parts."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

LONGEST_WORD = 64  # room for a SHA-256; what is longer is data, and its start identifies it

STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could d did do does doing for from had has
    have having he her him his how i if in into is it its ll m may me might my of on or our re s shall she
    should so some such t than that the their them then there these they this those to us ve was we were
    what when where which while who whom whose why will with would you your
    hello hey hi ok okay please thank thanks yes""".split()  # noqa: SIM905
)

# Scripts written without spaces: Thai, Lao, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff"
)
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"  # Indic ones are part of a word, though `\w` leaves them out
_ACCENT = re.compile("[\u0300-\u036f]")
_PART_BOUNDARY = re.compile(
    r"_+|(?<=[a-z]{2})(?=[A-Z])|(?<=\d)(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=\d)"
)
_PATH = re.compile(r"(?<![\w.-])(?:[\w.-]+/)*[\w-]+(?:\.[\w-]+)*\.[a-z]{1,4}(?![\w(]|\.\w)")
_DIVIDERS = b"!\"$%&')*,:;<=>?@[\\]^`{|}~"  # all punctuation that `analyse` never looks at
_SPACES = bytes.maketrans(_DIVIDERS, b" " * len(_DIVIDERS))
_HEX = re.compile(r"[0-9a-f]{7,}")
_STEMMER = TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stemmer("english")).build()


def pieces(text: str) -> list[str]:
    """The text in short pieces that can each be analysed alone. Most of them recur, even in code."""
    # Bytes translate several times faster than text.
    spaced = text.encode(errors="replace").translate(_SPACES).decode()
    return spaced.replace("(", "( ").split()


def analyse(text: str) -> Iterator[tuple[str, bool]]:
    """Each lower-case word in order, and whether it is a whole identifier whose parts came just before it.

    `getHTTPResponse` and `get_http_response` both give `get`, `http`, `response` and `gethttpresponse`.
    A file's name is an identifier too, alone and with its last folders.
    """
    for unspaced, run in _runs(text.isascii()).findall(fold_accents(text)):
        if unspaced:
            yield from ((unspaced[at : at + 2], False) for at in range(max(1, len(unspaced) - 1)))
            yield from ((letter, True) for letter in unspaced if letter >= "\u3400")  # each can be a word
            continue
        yield from _words(run)
    for path in _PATH.findall(text.casefold()) if "." in text and len(text) < 300 else ():
        folders = path.split("/")
        yield from (("/".join(folders[-count:]), True) for count in range(1, min(len(folders), 3) + 1))


@lru_cache(maxsize=2**15)
def _words(run: str) -> list[tuple[str, bool]]:
    """Cached, because code repeats a name with every kind of punctuation around it."""
    plain = (run.isalpha() and run[1:].islower()) or _HEX.fullmatch(run)
    parts = [run] if plain else [part for part in _PART_BOUNDARY.split(run) if part]
    words = [(part.casefold()[:LONGEST_WORD], False) for part in parts]
    return [*words, ("".join(parts).casefold()[:LONGEST_WORD], True)] if len(parts) > 1 else words


@cache
def _runs(only_ascii: bool) -> re.Pattern[str]:
    """Matches a run of an unspaced script, or else a word. Large classes are slow to compile and to try."""
    unspaced, word = (
        ("(?!)", r"\w") if only_ascii else (f"[{_UNSPACED}]", rf"(?:[^\W{_UNSPACED}]|[{_VOWEL_SIGNS}])")
    )
    return re.compile(rf"((?:{unspaced})+)|({word}+(?:\+\+|#(?!\w))?)")


def is_stop_word(word: str) -> bool:
    """Japanese writes its particles and endings in hiragana, and what carries meaning in other scripts."""
    return word in STOP_WORDS or (min(word) > "\u3040" and max(word) < "\u30a0")


def fold_accents(text: str) -> str:
    """`café` as `cafe`, whether its accent was composed or not."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def stems(words: Iterable[str]) -> list[str]:
    """One stem for each word."""
    return _STEMMER.analyze(" ".join(words))
