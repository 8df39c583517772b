"""Turns the many ways of saying one thing into the one way that the rest of the package knows."""

import re

from oakgit.supersession.judging.vocabulary import NUMERALS

_SECONDS = {"hourly": 3600, "daily": 86400, "nightly": 86400, "weekly": 604800, "monthly": 2592000}
_SECONDS |= {"quarterly": 7776000, "yearly": 31536000, "annually": 31536000}
_NUMBER = rf"(\d|({'|'.join(NUMERALS)})\b)"
_PER = {"s": "second", "sec": "second", "m": "minute", "min": "minute"}
_PURPOSES = (
    "avoid|reduce|save|cut|prevent|keep|match|improve|speed|stop|make|allow|fix|handle|support|meet|comply|get"
    "|take|give|ease|accommodate|satisfy|simplify|align|lower|help|control|absorb|cope|protect|stay|leave|let|deal"
)

_REWRITES = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in [
        # Markup, labels and contractions
        (r"’", "'"),
        (r"(?<!\S)(['\"])([^'\"`]{1,60})\1(?!\w)", r"`\2`"),
        (r"\*\*|^(#+|[-*]|\d+\.) ", ""),
        (
            r"^(note( that)?|decision|gotcha|bug|fyi|reminder|confirmed|important|convention"
            r"|warning|til|known issue|heads.up)\b ?[:,]",
            "",
        ),
        (r"^(updated?|correction|edit|changed?) ?[:,]", "now"),
        (r"^(fixed|resolved) ?:", "Fixed the"),
        (r"\bcan'?no?t\b|\bcan't", "can not"),
        (r"\bwon't", "will not"),
        (r"n't\b", " not"),
        (r"\b(it|that|there)'s\b", r"\1 is"),
        (r"'re\b", " are"),
        (r"'(s|ve|m)\b|\b(e\.g|i\.e|vs|etc)\.", ""),
        # Saying that things have changed
        (r"\b(no longer|no more(?! than)|stop(ped)?(?= \w+ing\b))", "now not"),
        (
            r"\b(any ?more|any longer|from now on|going forward|these days|nowadays|started(?= \w+ing\b))\b",
            "now",
        ),
        (
            r"\b(as of|effective|starting (from|with|in)) (the |last |this )?[\w.-]*\w( \d+| release)*,?",
            "now",
        ),
        (r"\bsince (v?\d[\w.-]*\w|(last|this) \w+|the( [\w.-]+){1,3}(?=[,.;]|$)),?", "now"),
        (r"\bfrom( [\w.-]+){1,2} on(wards?)?(?=[.,;]|$)|\b(under|per) the new \w+", "now"),
        (r"\b(last|this) (week|month|sprint|quarter)\b|\bon \d{4}-\d\d-\d\d", ""),
        (r"\b(was|were|been) (changed|updated) to (?=(allow|use|run|return|require)\b)", "now "),
        (r"[$€£](\d[\d,]*(\.\d+)?)\b", r"\1 dollars"),
        (r"\bnow that\b", "now because"),
        (r"\bfor now\b", "temporarily"),
        (r"\b(has )?(been )?(resolved|patched|solved)\b(?= in| by| now|[.;,]|$)", "is fixed"),
        (r"^(.* (that|where) .*) (has been|is|was) fixed\b", r"Fixed \1"),
        (r"\b(has )?(taken|took|takes) over\b", "replaces"),
        (r"\b(has|have) been (?=(dis|en)abled|turned|made|set|added)", "is now "),
        (r"^(dis|en)abled\b", r"now \1able"),
        (r"\b(has been |was )?re-enabled", "is now enabled"),
        (r"(\d\S* [a-z]+|(?<!\S)\S+) ?(->|→) ?", r"changed from \1 to "),
        (r"\bswapped( out)? (\S+) for\b", r"replaced \2 with"),
        (r"\bin favou?r of\b", "to"),
        (r"\bprefer (\S+) (over|to)\b", r"use \1 instead of"),
        (r"\b(rather than|in place of|as opposed to|(?<=, )replacing|(up|down) from)\b", "instead of"),
        (
            r"(,| and| \() ?not (?!\w+ing\b|sure)| \((was|previously|formerly|used to be|instead of)\b",
            " instead of ",
        ),
        (r"(?<!is )(?<!are )(?<!be )\bused to\b|\bformerly\b", "previously"),
        # Reasons and doubts
        (
            rf"\b(due to|thanks to)\b|(?<!have)(?<!has)(?<!need)(?<!not)(?<!decided) to (?=({_PURPOSES})\b)",
            " because ",
        ),
        (
            r"\bfor (?=(better|faster|easier|improved|lower|simpler|safer|more|less|\w+ reasons)\b)",
            "because ",
        ),
        (r"\b(seems?|appears?) to\b|\bmight\b", "probably must"),
        (r"\b(i think|i believe|perhaps|possibly|apparently|it seems( that)?|looks like)\b", "probably"),
        # Verbs
        (r"\b(the team )?(has )?(decided|agreed|chose) to\b", ""),
        (r"\b(time[sd]?|timing) out( after| at| in)?|\bgives? up after\b", "has timeout"),
        (rf"^(?:configure|tell) ((the [a-z]+ |the )?[a-z]+) to (?=([a-z]+ ){{1,3}}{_NUMBER})", r"\1 must "),
        (r"\b(have|has) to\b", "must"),
        (r"\b(kept|keeps?|stored?s?|held)(?=( [a-z]+){0,3} for (\d|an? |one|two))", "retained"),
        (r"\b(is|are)( now)? using\b", r"\2 uses"),
        (r"\b(turned|switched|is) on(?=[.,;]|$| by default| in| for)", "is enabled"),
        (r"\b(turned|switched|is) off(?=[.,;]|$| by default| in| for)", "is disabled"),
        (r"\b(provided|backed|driven) by\b", "powered by"),
        (r"\b((is|are) )?(now )?valid for\b", r"\3expires after"),
        (r"\b(is|are)( now)? (called|named)\b", r"name is\2"),
        (r"\bis( now)? responsible for\b", r"\1 owns"),
        (r"\b(shut down|phased out|sunsetted)\b", "removed"),
        (r"\b((stay|keep) away from|steer clear of|beware( of)?|(watch|look) out for)\b", "avoid"),
        (r"\bported\b", "moved"),
        (r"\bby hand\b", "manually"),
        (r"\bcase (?=(in)?sensitive)", "case-"),
        (r"\bpull request", "PR"),
        (r"\b(scales?|ramps?|rounds?|counts?|steps?) (up|down|in|out)\b(?! to)", r"\1 \2ward"),
        # Amounts
        (r"\bat most\b|\bno more than\b", "max"),
        (r"(\bover|\b(more|larger|longer|greater) than|(?<= )>=?) ?(?=\d)", "above "),
        (r"(\bunder|\b(less|fewer|smaller|shorter) than|(?<= )<=?) ?(?=\d)", "below "),
        (r"\bat least\b", "minimum"),
        (
            r"\b(an?|(?<=every)|(?<=each)) ?\b(second|minute|hour|day|week|month|year)\b(?! [a-z]+ing)",
            r" 1 \2",
        ),
        (r"\bevery night\b", "nightly"),
        (r"\bonce(?= +1 )", "every"),
        (r"\bneeds? to\b", "must"),
        (r"\ba single\b", "1"),
        (r"\bmidnight\b", "00:00"),
    ]
]
_ARROW = re.compile("-?->|→")
_RATE = re.compile(r"(?:/|\bper )(s|sec|second|min|minute|hour|day)\b(?![/.]\w)|\b(rp)([sm])\b", re.I)
_PERIOD = re.compile(
    rf"(?<!^)\b({'|'.join(_SECONDS)})\b(?=\W*$|[,;]| (now|at|on|to|by|instead|because|and|in)\b)"
)


def plain_wording(sentence: str) -> str:
    sentence = " ".join(sentence.split())
    # One arrow may mark a change; several trace a path or a table.
    if len(_ARROW.findall(sentence)) > 1:
        sentence = _ARROW.sub(" then ", sentence)
    for pattern, replacement in _REWRITES:
        sentence = pattern.sub(replacement, sentence)
    sentence = _PERIOD.sub(lambda period: f"every {_SECONDS[period[1]]}s", sentence)
    return _RATE.sub(_rate, sentence).strip()


def _rate(match: re.Match[str]) -> str:
    unit = (match[1] or match[3]).lower()
    return f"{'requests' if match[2] else ''} per {_PER.get(unit, unit)}"
