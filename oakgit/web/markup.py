"""Text as HTML in which nothing is live, and the other filters that the templates use."""

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, time
from functools import lru_cache
from urllib.parse import quote, unquote

from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from oakgit import api
from oakgit.api import FOLDERS, PRIORITIES, STATUSES, TYPES
from oakgit.prose import counted

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_FIGURE = r"\d{1,20}(?:\.\d+)?"
_AGES = ((86400, "day"), (3600, "hour"), (60, "minute"))


@lru_cache(maxsize=256)
def markdown(text: str, path: str | None = None, level: int = 2) -> Markup:
    """Someone's markdown, with its highest heading at `level`. Relative links start from `path`."""
    tokens = _MARKDOWN.parse(text)
    top = min((int(token.tag[1]) for token in tokens if token.type == "heading_open"), default=1)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) - top + level, 6)}"
        elif "style" in token.attrs:  # a column's alignment; the content security policy allows no style
            token.attrs["class"] = str(token.attrs.pop("style")).partition(":")[2]
        elif token.type == "fence" and token.info == "mermaid" and (chart := _chart(token.content)):
            token.type, token.content = "html_block", chart
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs = _link(str(child.attrs["href"]), path or "")
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    for box, mark in ((" ", "☐"), ("[xX]", "☑")):
        html = re.sub(rf"(<li>(?:\s*<p>)?)\[{box}\] ", rf"\1{mark} ", html)
    # What may scroll sideways has to be within the keyboard's reach.
    return Markup(re.sub(r"<(pre|table)>", r'<\1 tabindex="0">', html))


def _link(href: str, path: str) -> dict[str, str | int | float]:
    if re.match(r"https?://|mailto:", href, re.I):
        return {"href": href, "rel": "noreferrer", "target": "_blank"}
    target = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(href.partition("#")[0])))
    # The documents beside one of the team's `sources` are mostly sources too.
    folders = (*FOLDERS.values(), f"{posixpath.dirname(path)}/")
    is_record = target.endswith(".md") and target.startswith(folders) and not target.startswith("/")
    return {"href": f"/memories/{quote(target)}"} if is_record else {"title": href}


def without_dead_links(html: Markup, has_record: Callable[[str], bool]) -> Markup:
    """Imported notes often link to documents that stayed behind."""

    def link(found: re.Match[str]) -> str:
        return found[0] if has_record(unquote(found[1])) else f'<a title="{found[1]}">'

    return Markup(re.sub(r'<a href="/memories/([^"]*)">', link, html))


def _image(renderer: object, tokens: Sequence[Token], index: int, *rest: object) -> str:
    """Loading an image would tell its host who reads the record."""
    image = tokens[index]
    return Markup('<span class="tag" title="{}">Image: {}</span>').format(
        image.attrs["src"], image.content or "untitled"
    )


_MARKDOWN.add_render_rule("image", _image)


def _chart(mermaid: str) -> str | None:
    """The two kinds of chart that reports hold, as bars. Any other diagram stays as its source."""
    points = []
    if mermaid.startswith("pie"):
        points = re.findall(rf'(?m)^\s*"([^"\n]*)" : ({_FIGURE})$', mermaid)
    elif series := re.search(rf'x-axis \[(".*")\]\n.*\n\s*bar \[({_FIGURE}(?:, {_FIGURE})*)\]\s*$', mermaid):
        points = list(zip(re.findall(r'"([^"]*)"', series[1]), series[2].split(", "), strict=False))
    title = re.search(r'title "?([^"\n]*)', mermaid)
    bars = [(name, float(value)) for name, value in points]
    return TEMPLATES.get_template("chart.html").render(title=title[1], bars=bars) if bars and title else None


def gist(text: str, title: str = "") -> str:
    """The start of a text on one line, without its title, its headings or markdown's marks."""
    text = " ".join(api.unmarked(re.sub(r"(?m)^#{1,6} .*", "", text[:1000])).split())
    title = api.unmarked(title)
    rest = text.removeprefix(title.rstrip("…"))
    # A title that is only the first word of a sentence stays, or the sentence would make no sense.
    ends = re.match(r"[.:,; ]+|$" if title.endswith(("…", ".", "!", "?")) else r"[.:!?]+(?: |$)|$", rest)
    return (rest[ends.end() :] if ends else text)[:240]


def marked(text: str, query: str = "") -> Markup:
    """A line of text, with its `code` set as code and the words that a search found marked."""
    pieces = re.split(rf"(?i)(\b(?:{api.word_pattern(query).pattern})\w*)", text) if query else [text]
    html = "".join(
        f"<mark>{escape(piece)}</mark>" if place % 2 else escape(piece) for place, piece in enumerate(pieces)
    )
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", html))


def when(stamp: str | None, layout: str = "") -> Markup:
    """A moment in local time: by default its age within a week, and after that its date."""
    try:
        moment = datetime.fromisoformat(stamp or "").astimezone()
    except (ValueError, OverflowError, OSError):
        return escape(stamp or "")
    # A date with no time is stored as midnight in UTC, which further west would be the day before.
    if "%S" not in layout and (day := moment.astimezone(UTC)).time() == time.min:
        return Markup('<time datetime="{0:%Y-%m-%d}">{0.day} {0:%b %Y}</time>').format(day)
    text = moment.strftime(layout.replace("%d", str(moment.day))) if layout else _age(moment)
    return Markup('<time datetime="{}" title="{:%d %B %Y, %H:%M}">{}</time>').format(stamp, moment, text)


def _age(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if not -60 < seconds < 7 * 86400:
        return f"{moment.day} {moment:%b %Y}"
    for span, unit in _AGES:
        if seconds >= span:
            return f"{counted(int(seconds // span), unit)} ago"
    return "just now"


def duration(milliseconds: float) -> str:
    if milliseconds < 60_000:
        return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"
    hours, minutes = divmod(round(milliseconds / 60_000), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def pretty(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def label(name: object) -> str:
    return str(name).replace("_", " ").capitalize()


TEMPLATES = Environment(
    loader=PackageLoader("oakgit.web"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: "" if value is None else value,
)
TEMPLATES.globals |= {"TYPES": TYPES, "STATUSES": STATUSES, "PRIORITIES": PRIORITIES}
TEMPLATES.filters |= {
    each.__name__: each
    for each in (markdown, without_dead_links, gist, marked, when, duration, counted, pretty, label)
}
