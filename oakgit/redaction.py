# ruff: noqa: E501
"""Find secrets in text and mask them.

Every hook runs this, so it imports only `re`, and patterns stay strings until a substring test says
that they might match. It also reads whole files, so a pattern either fails within a bounded distance
or consumes what it read: time is linear on any input.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Span = tuple[int, int, str]

MASK = "[REDACTED]"

# A word starts here, also after an escape as JSON, URLs and terminal colours write them.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[23][0DA])|(?<=[\[;\d]\dm)|(?<=\[m))"

# Kind, the prefixes that announce it, and what follows a prefix.
_TOKENS = (
    ("AWS key", "AKIA ASIA", r"[A-Z0-9]{16}\b"),
    ("AWS key", "ABSK bedrock-api-key-", r"[\w+/=]{60,}"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}(?:[.-][\w-]{16,})*"),
    ("GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas-", r"[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    ("API key", "sk- gsk_ xai- pplx- tvly- pcsk_ lsv2_ nvapi-", r"[\w-]{20,}"),
    ("Hugging Face token", "hf_", r"[A-Za-z0-9]{30,}"),
    ("Replicate token", "r8_", r"[A-Za-z0-9]{30,}"),
    ("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp-", r"[\w-]{10,}"),
    ("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[\w+/=]{16,}"),
    ("Google key", "AIza GOCSPX- ya29. ya29.c. 1//0", r"[\w-]{28,}"),
    ("npm token", "npm_", r"[A-Za-z0-9]{30,}"),
    ("PyPI token", "pypi-Ag", r"[\w-]{30,}"),
    ("RubyGems key", "rubygems_", r"[a-f0-9]{48,}"),
    ("Docker token", "dckr_pat_ dckr_oat_", r"[\w-]{20,}"),
    ("SendGrid key", "SG.", r"[\w-]{20,24}\.[\w-]{40,}"),
    ("Shopify token", "shpat_ shpca_ shppa_ shpss_", r"\w{32,}"),
    ("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", r"\w{40,}"),
    ("Databricks token", "dapi", r"[a-f0-9]{32,}"),
    ("Vault token", "hvs. hvb. hvr.", r"[\w-]{24,}"),
    ("Atlassian token", "ATATT ATCTT", r"[\w=-]{40,}"),
    ("Sentry token", "sntrys_ sntryu_", r"[\w+/=]{40,}"),
    ("Grafana token", "glsa_ glc_", r"[\w+/=]{32,}"),
    ("Supabase key", "sbp_ sb_secret_", r"[\w-]{30,}"),
    ("age key", "AGE-SECRET-KEY-1", r"\w{50,}"),
    ("service token", "lin_api_ ntn_ figd_ PMAK- nfp_ tskey- dp.pt. pscale_tkn_ pscale_pw_", r"[\w-]{30,}"),
    ("JWT", "eyJ", r"[\w-]{8,500}+\.[\w-]{8,}+(?:\.[\w-]+)*"),
)
# What documents put after a prefix: plain words, or a row of x.
_SAMPLE = r"(?:(?:[A-Z]?[a-z]{1,14}+|[A-Z]{1,14}+|[xX]++|[a-z]{0,4}\d{1,4}+)(?:[-_.]++|$))++"

_BREAK = r"""(?:[\s"'+,>#*]|\\+[nr"]|\\(?=\s))"""
_PEM = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rf"(?:{_BREAK}*+(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,80}}+){{0,4}}"
    rf"(?:{_BREAK}*+(?:\d++(?:\t|→))?(?:[A-Za-z0-9+/=]|\\/){{16,}}+)++"
    r"(?:[\s\S]{0,200}?-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----|(?:\n|\\n)[\w+/=]++(?! \w))?"
)
_ARGUMENT = r"""(?P<quote>["'])?(?P<secret>(?(quote)[^"'\n]++|[^\s"'`\\]++))"""
_HEADER = r"""\\?["'\]]{0,2} ?[:=,] ?\\?["']?"""

# Kind, lower-case cues of which one must be present, and a pattern that knows a secret by its place.
_PLACES = (
    ("private key", "-----begin", rf"(?P<secret>{_PEM})"),
    ("URL password", "://", r"""://[^\s:/?#"'<>\[]{0,128}+:(?!\d+[/?#,])(?P<secret>[^\s"<>]{1,256}?)@(?![^\s/?"',]{0,64}@)[\w\[$<{/]"""),
    ("URL password", "@tcp(", r"\w:(?P<secret>[^\s:]{1,128})@tcp\("),
    ("URL password", "jdbc:oracle", r"jdbc:oracle:\w{3,4}:\w{1,64}/(?P<secret>[^\s@]{1,128})@"),
    ("signed URL", "sig= signature=", r"(?i)[?&;-]sig(?:nature)?=(?P<secret>[\w%+/=-]{20,})"),
    ("webhook", "hooks.slack.com", r"hooks\.slack\.com/[a-z]{1,12}/(?P<secret>[\w/]{30,})"),
    ("webhook", "/api/webhooks/", r"/api/webhooks/\d{15,22}/(?P<secret>[\w-]{30,})"),
    ("Telegram token", ":aa", r"\d{8}:(?P<secret>AA[\w-]{30,})"),
    ("authorization", "authorization", rf"(?i)authorization{_HEADER}(?:basic|bearer|token|apikey|bot|ntlm|negotiate) (?P<secret>[\w.~+/=-]{{6,}})"),
    ("authorization", "bearer", r"(?i)bearer +(?=[\w.~+/-]{0,40}\d)(?P<secret>[\w~+/-][\w.~+/-]{14,}[\w=]=*)"),
    ("cookie", "cookie", rf"""(?i)cookie{_HEADER}(?<![^:]=)(?P<secret>[\w.-]{{1,64}}+=[^\s"'`;\\]{{1,}}+(?:; ?[\w.-]++=[^\s"'`;\\]*+)*+)"""),
    ("password", "curl", r"""curl (?:[^\n]|(?<=\\)\n){0,300}?(?<= )(?:-u ?|--user[ =])["']?[^\s:]{0,64}+:(?P<secret>[^\s"'`\\]++)"""),
    ("password", "mysql mariadb", rf"(?:mysql|mariadb)[a-z]{{0,5}} [^\n|;&]{{0,200}}?(?<= )-p{_ARGUMENT}"),
    ("password", "sshpass login mongo", rf"(?:sshpass|(?:docker|podman|az) login|mongo(?:sh|dump|restore)?) [^\n|;&]{{0,200}}?(?<= )-p {_ARGUMENT}"),
    ("password", "redis-cli", rf"redis-cli [^\n|;&]{{0,200}}?(?<= )-a {_ARGUMENT}"),
    ("password", "identified", r"(?i)identified (?:with \w{1,40} )?by '(?P<secret>[^'\n]{1,128})'"),
)  # fmt: skip

_CUES = ("pass", "pw", "secret", "token", "key", "credential", "auth")
_NAME = r"(?i:pass|pw|secret|token|key|credential|auth)[\w-]{0,32}+"
# A name, what joins it to a value, and the quote that opens the value.
_ASSIGNMENT = (
    rf"""(?P<name>{_NAME})(?P<join>(?:\\*["'`]\]?|\*\*)?(?:(?:: ?(?:str|string|String))?[ \t]{{0,40}}+"""
    r"""(?::=|=>|=(?!=)|:(?!:))(?:\*\* )?|(?: (?:for|of|to|on)(?: [\w.@'-]{1,30}){1,4}?)? (?:is|was)(?: now| still| set to)?:? """
    r"""| (?:changed |set )?to |>| )[ \t]{0,40}+|["'], ?(?=["'])|"?,?\s{1,40}"?value"?: )(?P<quote>\\?["']|`|)"""
)
_BARE = r"""(?:[^\s"'`\\<&,;]|[&,;](?![\w ]{1,30}=)(?=[^\s"'`\\])|\\(?![nrt"']))"""
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"

_PASSWORD_NAME = (
    r"(?:password|passwd|passphrase|passcode|\bpass|(?<=\w) pwd|\bpw|^pwd|(?:store|key|ssh|require)pass)$"
)
_SECRET_NAME = r"(?:secret|secret key base|\bcredentials?|(?:api|access|secret|private|account|auth|signing|encryption|master|license|subscription|client) ?key|(?:api|access|auth|refresh|bearer|bot|session|private) ?token)$"
_MAYBE_NAME = r"(?:token|\bkey|\bauth|\bauthorization|key data)$|(?:password|secret|token|api ?key) (?:prod|production|staging|dev|test|live|ci|old|new|value|[a-z])$"
_PUBLIC_NAME = r"(?:public|pub|publishable|cache|primary|foreign|sort|partition|idempotency|object|host|gpg|page|next|continuation) (?:key|token)$"

# Stands for a value: a variable, a template, a path, a call, or something already hidden.
_REFERENCE = (
    r"\$[{(]|\$[A-Za-z_:]+\d?(?![\w$!@#])|\$[A-Z0-9_]+\b|[<\[{(]|[#%][{(]|%\w+%$|%s|\\\(|[~.]{0,2}/[\w.-]+(?:/|$)|[A-Z]:\\"
    r"|[a-z]{2,12}://|arn:|ENC[\[(]|![A-Z]|--?[a-z][a-z-]*$|[\W_xX]*$|.*(?:\*\*\*|\.\.\.|…|xxxx|XXXX|\$\{|\{\{|\[REDACTED)"
    r"|(?i:your|my[-_ ]|example|dummy|fake|placeholder|change[-_ ]?(?:me|it)$|replace|insert|enter )"
)
_CODE = r"[@*&!]?[A-Za-z_][\w:]*(?:[(\[]|(?:\??\.|->|::)[A-Za-z_]\w*(?:[(\[.]|[!?)]*$))"
_ORDINARY = (
    "none null nil true false yes off undefined empty required optional string str text bytes bool boolean int "
    "number any object value input hidden masked redacted unset missing invalid incorrect wrong correct expired "
    "password passwd pass pwd secret token key credential credentials test todo here default self this await new "
    "name env file data auth include omit inherit"
)


def find(text: str) -> list[Span]:
    """Start, end and kind of each secret, in order and never overlapping."""
    lower = text.lower()
    found = [*_tokens(text), *_placed(text, lower), *_assigned(text, lower)]
    spans: list[Span] = []
    for start, end, kind in sorted(found, key=lambda span: span[0]):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]), spans[-1][2])
        else:
            spans.append((start, end, kind))
    return spans


def mask(text: str) -> tuple[str, list[str]]:
    """The text with each secret replaced, and the kinds found, each once."""
    spans = find(text)
    kept, position = [], 0
    for start, end, _ in spans:
        kept.append(text[position:start])
        position = end
    return MASK.join([*kept, text[position:]]), list(dict.fromkeys(kind for _, _, kind in spans))


def mask_all(value: Any) -> tuple[Any, list[str]]:
    """`mask` through dicts, lists and tuples. A value counts as assigned to its key."""
    kinds: list[str] = []

    def visit(item: Any, name: str = "") -> Any:
        if isinstance(item, dict):
            return {visit(key): visit(inner, str(key)) for key, inner in item.items()}
        if isinstance(item, list):
            return [visit(inner, name) for inner in item]
        if isinstance(item, tuple):
            return tuple(visit(inner, name) for inner in item)
        if not isinstance(item, str):
            return item
        masked, found = mask(item)
        kinds.extend(found)
        return masked if found else item

    return visit(value), list(dict.fromkeys(kinds))


def _tokens(text: str) -> Iterator[Span]:
    for kind, prefixes, body in _TOKENS:
        for prefix in prefixes.split():
            if prefix in text:
                for match in re.finditer(f"{_START}{re.escape(prefix)}({body})", text, re.ASCII):
                    if not re.fullmatch(_SAMPLE, match[1]):
                        yield *match.span(), kind


def _placed(text: str, lower: str) -> Iterator[Span]:
    for kind, cues, pattern in _PLACES:
        if any(cue in lower for cue in cues.split()):
            for match in re.finditer(pattern, text, re.ASCII):
                if kind == "private key" or not _stands_in(match["secret"]):
                    yield *match.span("secret"), kind


def _assigned(text: str, lower: str) -> Iterator[Span]:
    if not any(cue in lower for cue in _CUES):
        return
    done = 0
    for match in re.finditer(_ASSIGNMENT, text, re.ASCII):
        start, quote = match.end(), match["quote"]
        if start < done or (match["join"] == " " and not quote):
            continue
        before = re.split(r"[^\w-]", text[max(0, match.start() - 30) : match.start()])[-1]
        name = " ".join(re.findall(_WORD, before + match["name"])).lower()
        value = re.compile(f"[^\\n{quote[-1]}]*" if quote else f"{_BARE}*+").match(text, start, start + 500)
        if not value or len(value[0]) < 6 or _stands_in(value[0]) or re.match(_CODE, value[0]):
            continue
        if re.search(_PASSWORD_NAME + "|" + _SECRET_NAME, name) and re.search(r"\d", value[0]):
            done = value.end()
            yield start, done, "password"


def _stands_in(value: str) -> bool:
    return bool(re.match(_REFERENCE, value[:200])) or value.lower() in _ORDINARY.split()
