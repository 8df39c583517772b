"""Giving a text its title."""

import re

from oakgit.prose import shorten
from oakgit.records import markdown, read

LONGEST = 100

_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?](?=\s+[^\sa-z])|[。！？]")


def one_line(text: str) -> str:
    """Text that can't start a new line or trailer, or drive a terminal."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def title_and_body(text: str, title: str | None = None) -> tuple[str, str]:
    """The title given, else the heading that the text starts with, else its first sentence.

    Mask the text first: a secret that is cut short is no longer recognised.
    """
    text, title = read.tidy(text), one_line(title or "")
    heading = markdown.heading(text)
    if heading and heading.leads and title in ("", heading.text):
        title, text = one_line(heading.text), read.tidy(text[heading.after :])
    if not title:
        # A paragraph may be wrapped, so a sentence doesn't end with its line; a list or a fence ends it.
        paragraph = re.split(r"\n\s*(?:\n|[-*+>#|]|```|\d+\.)", text.lstrip()[:2000])[0]
        title = one_line(paragraph)
        if title != text or len(title) > LONGEST:
            end = _SENTENCE_END.search(title, 10)
            title = (title[: end.start()] if end else title).rstrip(".:") or title
        title = shorten(title, LONGEST)
    return title, text or title
