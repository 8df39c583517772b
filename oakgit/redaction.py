"""Find secrets in text and mask them.

Every hook runs this, so it loads no more than `re` does, and patterns stay strings until a substring test
says that they might match. It also reads whole files, so a pattern either fails within a bounded distance
or consumes what it read: time is linear on any input.
"""

from __future__ import annotations

import re
from functools import lru_cache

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
    ("AWS key", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}\b"),
    ("AWS key", "ABSK bedrock-api-key-", r"[\w+/=]{60,}"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}(?:[.-][\w-]{16,})*"),
    ("GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas-", r"[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    ("GitLab token", "glft- glimt- glagent- glsoat- glffct- GR1348941", r"[\w-]{20,}"),
    ("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxc- xoxe- xapp-", r"[\w-]{10,}"),
    ("Stripe key", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_", r"[\w+/=]{16,}"),
    ("Google key", "AIza GOCSPX- ya29. ya29.c. 1//0", r"[\w-]{28,}"),
    ("API key", "sk- gsk_ xai- pplx- tvly- pcsk_ lsv2_ nvapi- sbp_ sb_secret_ PMAK- tskey-", r"[\w-]{20,}"),
    ("API key", "SG.", r"[\w-]{20,24}\.[\w-]{40,}"),
    ("access token", "hf_ r8_ npm_ rubygems_ dapi shpat_ shpca_ shppa_ shpss_ ntn_", r"[A-Za-z0-9]{30,}"),
    ("access token", "pypi-Ag dckr_pat_ dop_v1_ doo_v1_ hvs. hvb. ATATT lin_api_ figd_", r"[\w=-]{24,}"),
    ("access token", "sntrys_ sntryu_ glsa_ glc_ nfp_ dp.pt. fo1_ fm1a_ fm1r_ fm2_", r"[\w+/=-]{32,}"),
    ("access token", "ops_eyJ eyJrIjoi HRKU- xkeysib- dor_v1_ api_org_ sgp_ CLOJARS_", r"[\w+/=-]{32,}"),
    ("access token", "pscale_tkn_ pscale_pw_ pscale_oauth_ dt0c01.", r"[\w.=-]{31,}\w"),
    ("access token", "pul- pnu_ rdme_ p8e- AKCp cmVmd EAAM EAAC", r"[A-Za-z0-9]{32,}"),
    ("access token", "sq0atp- sq0csp-", r"[\w-]{22,}"),
    ("private key", "AGE-SECRET-KEY-1", r"\w{50,}"),
    ("JWT", "eyJ", r"[\w-]{8,500}+\.[\w-]{8,}+(?:\.[\w-]+)*"),
)
_PREFIXES = [(kind, prefix, body) for kind, prefixes, body in _TOKENS for prefix in prefixes.split()]
_SHORTEST_TOKEN = 15
# What documents put after a prefix: plain words, or a row of x.
_SAMPLE = r"(?:(?:[A-Z]?[a-z]{1,14}+|[A-Z]{1,14}+|[xX]++|[a-z]{0,4}\d{1,4}+)(?:[-_.]++|$))++"

# Between the lines of a key: line ends, escaped or not, string quotes, and what diff, grep and cat -n add.
_BREAK = r"""(?:[\s"'+,>#*-]|\\+[nr"]|\\(?=\s))*+(?:(?:[\w./]{1,80}+[:-])?\d{1,6}+[\t→:-])?"""
_LINES = rf"(?:{_BREAK}(?:[A-Za-z0-9+/=]|\\/){{16,}}+)++"
_BEGIN, _END = (f"-----{word} [A-Z0-9 ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----" for word in ("BEGIN", "END"))
_PEM_FIELDS = rf"(?:{_BREAK}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,80}}+){{0,4}}"
_PEM_REST = rf"(?:(?!-----BEGIN)[\s\S]){{0,200}}?{_END}|(?:\n|\\n)[\w+/=]++(?! \w)"
_ARGUMENT = r"""["']?((?<=["'])[^"'\n]++|[^\s"'`\\]++)"""
_OPTIONS = r" (?:[^\n|;&\\]|\\\n?){0,300}?(?<= )"
# Options that take no value may share the dash, as in `curl -su`.
_CURL_USER = r"(?:-[fgGiIkLNOsSv]{0,8}+[uU] ?|--(?:proxy-)?user[ =])"
_LOGIN = r"(?:(?:docker|podman|buildah|skopeo|nerdctl|registry|az|oc) login|mongo(?:sh|dump|restore))"
# Prose says "identified by" too, so all but SQL's own quotes need capitals or the start of a statement.
_IDENTIFIED = r"(?i:identified (?:with \w{1,40} )?by) "
_IN_SQL = r"(?:(?=IDENTIFIED)|(?i:(?:create|alter) user|grant [^;\n]{1,80}? to) \S{1,80}+\s{1,20}+)"
_HEADER = r"""\\?["'\]]{0,2} ?[:=,]? ?\\?["']?"""
_URL_PASSWORD = r"""(?:[^\s"<>@:]|:(?!//))++(?:@(?:[^\s"'/,@]*+|[^\s"'.:,@]++(?<!/))(?=@))*+"""
_COOKIE = r"""(?!path=|domain=|expires=|max-age=|samesite=)[\w.-]{1,64}+=[^\s"'`;\\]*+"""
_URL_USER = r"""://[^\s:/?#"'\[]{0,128}+:(?!\d+[/?#,'])"""
_SCHEME = r"(?i:basic|bearer|token|apikey|bot|ntlm) (?![A-Za-z][a-z_-]{0,18}(?![\w=+/]))"
_COOKIES = rf"""(?<=[ :"'])(?<!\scookie )(?=[^\n"']{{0,200}}=[\w%.+/:-]{{8}})({_COOKIE}(?:; ?{_COOKIE})*+)"""

# Kind, lower-case cues of which one must be present, and a pattern whose group is the secret.
_PLACES = (
    ("private key", "-----begin", rf"({_BEGIN}{_PEM_FIELDS}(?:{_LINES}(?:{_PEM_REST})?|\s+\w+=*\s+{_END}))"),
    ("private key", "-----end", rf"(?m)^(?=[\w+/]{{60}})(?:({_LINES}[\w\s+/=]{{0,24}}{_END})|{_LINES})"),
    ("private key", "private-lines:", rf"Private-Lines: \d+\s+(?=\S)({_LINES})"),
    ("URL password", "://", rf"{_URL_USER}({_URL_PASSWORD})@"),
    ("URL password", "://", r"://([A-Za-z0-9]{32,}+)(?::x-oauth-basic)?@"),
    ("URL password", "@tcp(", r"\w:([^\s:]{1,128})@tcp\("),
    ("URL password", "jdbc:oracle", r"jdbc:oracle:\w{3,4}:\w{1,64}/([^\s@]{1,128})@"),
    ("signed URL", "sig= signature=", r"(?i)[?&;-]sig(?:nature)?=([\w%+/=-]{20,})"),
    ("webhook", "hooks.slack.com", r"hooks\.slack\.com/[a-z]{1,12}/([\w/]{30,})"),
    ("webhook", "/api/webhooks/", r"/api/webhooks/\d{15,22}/([\w-]{30,})"),
    ("webhook", "webhook.office.com", r"webhook\.office\.com/webhookb2/([\w@/-]{60,})"),
    ("access token", ".atlasv1.", r"(\b\w{14}\.atlasv1\.[\w=-]{60,})"),
    ("client secret", "q~", r"(?<![\w~.])([\w~.]{3}\dQ~[\w~.-]{31,})"),
    ("Telegram token", ":aa", r"\d{8}:(AA[\w-]{30,})"),
    ("authorization", "authorization", rf"(?i:authorization){_HEADER}{_SCHEME}([\w.~+/=|:-]{{6,}})"),
    ("authorization", "bearer", r"(?i)bearer (?=[\w.~+/-]{0,40}\d|[a-z]{20})([\w.~+/|-]{15,}\w=*)"),
    ("cookie", "cookie", rf"(?i)cookie{_HEADER}{_COOKIES}"),
    ("password", "curl", rf"""curl{_OPTIONS}{_CURL_USER}["']?[^\s:]{{0,64}}+:([^\s"'`\\]++)"""),
    ("cookie", "curl", rf"""curl{_OPTIONS}(?:-b|--cookie) ["']?{_COOKIES}"""),
    ("password", "auth", r"""[aA]uth=?\(["'][^"'\n]{1,64}["'], ?["']([^"'\n]{1,128})"""),
    ("password", "mysql mariadb", rf"(?:mysql|mariadb)(?:dump|admin)?{_OPTIONS}-p(?![\d:]+\s){_ARGUMENT}"),
    ("password", "sshpass", rf"sshpass -p ?{_ARGUMENT}"),
    ("password", "login mongo", rf"{_LOGIN}{_OPTIONS}-p[ =]?+{_ARGUMENT}"),
    ("password", "redis-cli", rf"redis-cli{_OPTIONS}-a ?+{_ARGUMENT}"),
    ("password", "identified", rf"{_IDENTIFIED}'([^'\n]{{1,128}})'"),
    ("password", "identified", rf"""{_IN_SQL}{_IDENTIFIED}(?!PASSWORD|RANDOM|VALUES)(\w[^\s"'`;]*+)"""),
    ("password", "identified", rf"""{_IN_SQL}{_IDENTIFIED}\\?"([^"\n\\]{{1,128}}+)\\?["]"""),
)

_PLACES_BY_CUE = [(cue, kind, pattern) for kind, cues, pattern in _PLACES for cue in cues.split()]

_CUES = ("pass", "pw", "secret", "token", "key", "credential", "auth")
_NAME = rf"(?i:{'|'.join(_CUES)})[\w-]{{0,32}}+"
# Read as plain spaces and colons. One character stands for one, so positions hold.
_LOOKALIKES = (("\xa0", " "), ("\u2007", " "), ("\u2009", " "), ("\u202f", " "), ("\u3000", " "), ("：", ":"))

# Parts of the joins below. After a name: its closing quote or emphasis, and a remark such as "(prod)".
_CLOSE = r"""(?:\\{0,3}["'`]\]?|\*\*?)?"""
# A type in brackets is no such remark, as docstrings have `password (str): SOCKS5 login`.
_REMARK = r" ?[(\[](?![^)\n]{0,40}(?i:str\b|string|bytes|optional))[\w ,./-]{1,40}+[)\]]\*{0,2}"
_PREFIX = r"(?:[bfruBFRULN@$]{1,2}|u8|r#)?"
_STRING = rf"""(?={_PREFIX}\\?["'`])"""
_TYPE = r"(?:&(?:'\w{1,10} )?)?[\w.]{1,40}+(?:[\[<][^\n=]{0,60}?[\]>])?[?!]?"
_DECLARED = (
    rf"(?:\??: ?{_TYPE}(?: ?\| ?{_TYPE}){{0,3}}|\[\w{{0,20}}\]"
    r"| (?i:(?:as )?(?:\[\])?(?:string|byte)|text|n?varchar2?\(\w{1,4}\)))"
)
_OR = r"""\s{0,40}+(?:\|\|=?|\?\?=?|\?:|(?<=\s)or\s)\s{0,40}+"""
_OPERAND = r"""[\w$](?:[\w.$]|\?\.|[(\[][^\n()\[\]]{0,60}+[)\]]){0,80}+"""
_TAG_END = r"""(?:\s{1,40}+[\w:.-]{1,40}+=["'][^"'\n]{0,80}+["']){0,6}+>"""
_NEXT_TAG = r"</\w{1,20}>\s{0,80}+<(?:value|string)>"
_NEXT_LINE = r"[ \t]{0,40}+(?:#[^\n]{0,100}+)?\r?\n"
_LINE_END = r"(?=[ \t,]{0,40}+(?:\r?\n|$|#|\}))"
_ALONE = r"""(?:"[^"\n]*+"|'[^'\n]*+'|[^\s"':]++)""" + _LINE_END
_WHOSE = r"(?: (?:for|of|to|on|in)(?: [\w.@'`-]{1,30}+){1,4}?)"

# How a name is joined to a value, cues of which one must soon follow the name, and the text between the two.
# `_is_secret` knows five ways, from sure to vague: "sign", "verb", "item", "beside" and "near".
# `_candidates` decides which of those the others amount to.
_JOINS = (
    ("sign", ":=",
     rf"{_CLOSE}[ \t]{{0,40}}+(?:: [|>][-+]?\r?\n|:=|=>|\??=(?!=)|:-(?=\w)|:(?!:))(?:\*\*? |_ )?"),
    # Password (prod):
    ("sign", ("):", "]:", ")*", ") :", ") ="), rf"{_CLOSE}{_REMARK} ?[:=](?:\*\*? )?"),
    # A declaration with a type, or with its string on the next line
    ("sign", ("= ", '="', "='", "=\n", "=\r"), rf"{_DECLARED}?[ \t]{{0,40}}+:?=\s{{0,80}}+{_STRING}"),
    # name: DB_PASSWORD, value:
    ("sign", ("alue",), rf"""{_CLOSE},?\s{{0,40}}+\\?["']?[vV]alue\\?["']? ?[:=]"""),
    # XML
    ("sign", ">",
     rf"{_CLOSE}(?:{_TAG_END}|{_NEXT_TAG})\s{{0,80}}+(?=<!\[CDATA\[|[^<\n]{{1,200}}+\s{{0,80}}+</)"),
    ("fallback", ("||", "??", "?:", " or "),
     rf"""(?:["']?[)\]]|["']?{_DECLARED}? ?[:=] ?{_OPERAND})?{_OR}(?:{_OPERAND}{_OR}){{0,3}}{_STRING}"""),
    # Field(default="...")
    ("sign", ("default",), rf"{_DECLARED}? ?= ?[\w.]{{1,40}}+\([^\n()]{{0,80}}?\bdefault ?= ?{_STRING}"),
    ("below", "\n", rf"{_CLOSE}:\*{{0,2}}{_NEXT_LINE}[ \t]{{0,80}}+(?={_ALONE})"),
    ("dashes", ("- ",), rf"{_CLOSE}:\*{{0,2}}(?={_NEXT_LINE})"),
    ("brackets", "[({",
     rf"{_CLOSE}{_DECLARED}? {{0,40}}+(?::?=>?|:)\s{{0,40}}+(?:new )?(?:[\w.!&]|\[\] ?){{0,40}}+[\[({{]"),
    ("verb", (" is", " was", ": "),
     rf"{_CLOSE}(?:(?:{_WHOSE}|{_REMARK})? (?:is|was)(?: now| still)?:? |{_WHOSE}: )"),
    ("to", (" to ",), rf"{_CLOSE}(?: is| was| has been)?(?: changed| set| reset| defaults)? to "),
    ("beside", " \t,(",
     rf"""{_CLOSE}(?:,(?= ?["'])|\((?=["'])| → | \| (?=\S{{1,200}}+ \|)|[ \t]++(?![:=]))"""),
)  # fmt: skip
# One item of a list. The group is where it starts.
_GAP = r"(?:\s|(?:#|//)[^\n]{0,200}+){0,200}+"
_ITEMS = {
    "dashes": rf"{_GAP}- {{1,8}}+({_ALONE})",
    "brackets": rf"""{_GAP}({_PREFIX}\\?["'][^"'\n]*+["']|[\w+/=.~-]++){_GAP}(?:,|(?=[\])}}]))""",
}
# What opens a value. The group is its quote.
_OPENING = rf"""[ \t]{{0,40}}+(?:{_PREFIX}("{{3}}|'{{3}}|\\?["']|`|<!\[CDATA\[))?"""
# An unquoted value, which stops before the next field of a query or a connection string.
_BARE = r"""(?:[^\s"'`\\<&,;]|[&,;](?![\w ]{1,30}[=:])(?=[^\s"'`\\])|\\(?![nrt"'\\\s])|'\b|<\b(?!\w+/?>))*+"""

# How surely a name, as lower-case words, holds a secret: 3 a password, 2 a secret, 1 perhaps, 0 not.
_NAMES = (
    (0, r"(?:public|pub|publishable|cache|primary|idempotency|object|host|page|next) ?(?:key|token)$"),
    (0, r"(?:first|second|third|last|final|one|single|each|tests?|render|proxy) pass$|public key token$"),
    (3, r"pass(?:word|wd|phrase|code)(?: prod| production| staging| dev| test| old| new)?$|\w pwd$"),
    (3, r"(?:db|user|admin|root|smtp|mail|ftp|sql|redis|store|key|ssh|require) ?(?:pass|pw)$"),
    (2, r"(?:secret|secret key base|\bpass|\bpwd?|(?:api|access|auth|refresh|bearer|bot|session) ?token)$"),
    (2, r"(?:api|access|secret|private|account|auth|signing|encryption|master|license|subscription) ?key$"),
    (0, r"\b(?:id|ids|hash|sha|digest|fingerprint|name|file|path|dir|url|uri|arn|ref|version|commit)$"),
    (1, r"(?:\bkey|\bauth|authorization|credential|key data)s?$|(?:password|secret|token|api ?key)s?\b"),
)

# Stands for a value: a variable, a template, a path, a sample, or something already hidden.
_REFERENCE = (
    r"\$[A-Za-z_:]+\d?(?![\w$!@#])|\$[A-Z\d_]+\b|\$\(|[#%][{(]|%\w+%$|%s|\\\(|<[\w -]+(?:>|$)|[\[{(].*[]})]$"
    r"|\{[\w.]+$|[~.]{0,2}/[A-Z]?[a-z_.-]{3,}(?:/|$)|[A-Z]:\\|\[?[a-z\d]{2,12}://"
    r"|arn:|0x[\dA-F]+L?$|ENC[\[(]|![A-Za-z]+$|--?[a-z-]+$"
    r"|[\W_xX]*$|.{0,16}(?:\*\*\*|\.\.\.|…|xxxx|XXXX)|.*(?:\$\{|\{\{|\[REDACTED)"
    r"|(?i:(?:your|my[-_]|my (?:\w+ )?(?:pass|secret|key|token)|example|dummy|fake|placeholder"
    r"|change[-_ ]?(?:me|it)|replace|insert)\D*$)"
    r"|(?:[~.]+|/[a-z])/[\w.-]+(?:/|$)|[~^v]?\d+\.\d+\.\d|&lt;|(##+|__|@@?)[A-Z_]+\1$"
    r"|(?i:(?:(?:base|sha|md|utf|aes|argon|pbkdf|oauth|ed|[hr]s|u?int)-?\d+|\d{1,4}[-+]?(?:bit|byte|char|digit))[a-z-]*$)"
)
# A record's anchors have hashes or lines: `login.py#check_password: 3fa4b2c19d`, `bin/set_password:10-24`.
_ANCHOR = (
    r"""\w[/#][\w.-]++["']?: ["']?[a-f\d]{8,16}$|: "?[a-f\d]{10}-[a-f\d]{10}$"""
    r"|\w/[\w.-]++:\d{1,5}-\d{1,5}$"
)
# A name for a secret rather than a secret: db_password, "API key", config.apiToken2, server.key.
_NAMING = r"[A-Za-z_.:> /-]*(?:\b|_|(?=[A-Z]))(?i:pass(?:word|wd)?|pwd|secret|token|key|pem|json|txt)s?"
# Unquoted and not a value: a bracket, a pattern, a call, an attribute, a key's class, a Java object.
_CODE = (
    r"[\[{(]|/\^|[@*&!]*(?:[A-Za-z]+|[a-z\d]+|\w*[._:][\w.:]*)!?[(\[]|[@*&]?[A-Za-z_]+(?:\??\.|->|::)\D+$"
    r"|[\w.]*(?:Private|Secret)Key|\w+\.[\w.$]+@[a-f\d]+$|\w+\]\(|(?:password|token)\d$"
    r"|(?:self|this|args|opts|options|config|cfg|settings|env|process|form|req|request|os|var|data)\."
)
_MIXED = r"[^\W\d_][!@#$%^&*(]*\d|\d[!@#$%^&*]*[^\W\d_]|[a-z][!@#$%^&*]\w"
# An unquoted word that may be a password, if its statement ends with it.
_PLAIN_PASSWORD = r"[A-Za-z][a-z-]{5,}|\d{6,}|\S*[-_]\d+"
# What follows a value that ends its statement.
_LAST = r"""$|\.?\r?\n|\.$|\. |\\n| -| #|["'`&]|;\w|</[\w:.-]*(?i:pass)"""
# Says what a password is like: it ends as adjectives do, or is among the words often said of one.
_DESCRIPTION = (
    r"(?:[A-Za-z]+|[A-Za-z]{1,8}\d{1,3}[a-z]?-[a-z]*|[A-Za-z][a-z]*-[a-z-]*)"
    r"(?:ed|ly|al|ry|ing|ble|ive|ent|ion|ous|less|case|where|specific|numeric|safe)"
    r"|[bs]crypt|obsolete|random|legacy|stale|private|public|secure|unsafe|strong|simple|complex|cleartext"
    r"|static|dynamic|constant|redundant|irrelevant|overkill"
)
# In a sentence, single-use, per-user and out-of-date are such words too. A passphrase is longer.
_COMPOUND = r"[A-Za-z]+-[a-z]+|[a-z]+-[a-z]{1,4}-[a-z]+"
# "To" gives a value after a verb of change. After any other, it says where the secret goes.
_CHANGE = r"(?i)\b(?:(?:re)?set|chang|updat|rotat|switch|default)\w*(?: [\w'`*-]+){0,4} to $"
# A phrase that a form or an error would show. In capitals, a name is a setting, so it takes more to say so.
_MESSAGE = (
    r"(?i)\b(?:enter|please|must|should|required?|invalid|incorrect|wrong|match|your?|forgot|confirm|cannot"
    r"|characters|failed|error|missing|here|too (?:short|long|weak))\b"
)
_CAPTION = r"(?i)pass|pwd|[.:?]$|^(?:the|an?|optional) |^\S+ [^\s\d]+$|[^ -~]"
_ORDINARY = (
    "none null true false undefined empty blank optional string bytes bool boolean number object value input "
    "hidden unset invalid incorrect wrong correct password passwd pass pwd secret token test todo default "
    "await secure insecure unknown shown written given known plaintext there different present absent short"
    " unique buffer option credentials"
)


def find(text: str) -> list[Span]:
    """Start, end and kind of each secret, in order and never overlapping."""
    for odd, plain in () if text.isascii() else _LOOKALIKES:
        text = text.replace(odd, plain)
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
    kinds: list[str] = []
    # Masking shortens a line, which can bring one more secret within a rule's reach.
    for _ in range(4):
        if not (spans := find(text)):
            break
        starts, ends, found = zip(*spans, strict=True)
        text = MASK.join(text[end:start] for end, start in zip((0, *ends), (*starts, None), strict=True))
        kinds += found
    return text, list(dict.fromkeys(kinds))


def mask_all(value: Any) -> tuple[Any, list[str]]:
    """`mask` through dicts, lists and tuples. A value counts as assigned to its key, `--flag` or name."""
    kinds: list[str] = []

    def visit(item: Any, name: str = "") -> Any:
        if isinstance(item, dict):
            return {visit(key): visit(inner, _field_name(item, str(key))) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            flags = [inner if isinstance(inner, str) and inner.startswith("--") else name for inner in item]
            items = list(map(visit, item, [name, *flags]))
            return items if isinstance(item, list) else tuple(items)
        if not isinstance(item, str | int) or isinstance(item, bool):
            return item
        masked, found = mask(str(item))
        if any(cue in name.lower() for cue in (*_CUES, "cookie")):
            # A field is judged as the same assignment in a text is. A scheme such as Basic may lead it.
            lead = f'{name}: "'
            for start, _, kind in find(lead + re.sub(r'["\\\n]', "'", masked[:200]))[:1]:
                if 0 <= start - len(lead) <= len("Bearer "):
                    masked, found = masked[: start - len(lead)] + MASK, [*found, kind]
        kinds.extend(found)
        return masked if found else item

    return visit(value), list(dict.fromkeys(kinds))


def _field_name(fields: dict[Any, Any], key: str) -> str:
    """The key, or for the value of a pair such as `{"name": "DB_PASSWORD", "value": ...}` the pair's name."""
    if key.lower().endswith("value") and not any(cue in key.lower() for cue in _CUES):
        for label in ("name", "key", "Name", "Key", "NAME", "KEY"):
            if isinstance(name := fields.get(key[: -len("value")] + label), str):
                return name[-100:]
    return key


def _tokens(text: str) -> Iterator[Span]:
    long_words = " ".join([word for word in text.split() if len(word) >= _SHORTEST_TOKEN])
    for kind, prefix, body in _PREFIXES if long_words else ():
        if prefix in long_words:
            # The prefix leads, so that the engine can skip from one occurrence to the next.
            literal = re.escape(prefix)
            for match in re.finditer(rf"{literal}(?<=(?:{_START}){literal})({body}\w*)", text, re.ASCII):
                if not re.fullmatch(_SAMPLE, match[1]):
                    yield *match.span(), kind


def _placed(text: str, lower: str) -> Iterator[Span]:
    cued = {pattern: kind for cue, kind, pattern in _PLACES_BY_CUE if cue in lower}
    for pattern, kind in cued.items():
        for match in re.finditer(pattern, text, re.ASCII):
            if match[1] and (kind == "private key" or not _stands_in(match[1])):
                yield *match.span(1), kind


def _assigned(text: str, lower: str) -> Iterator[Span]:
    if not any(cue in lower for cue in _CUES):
        return
    taken = range(0)
    for name, rank, how, join, position in _candidates(text):
        start, quote, body = _opening(text, position)
        if start in taken:
            continue
        # Only a value that is taken is read to its end, or `key=key=key=...` would be quadratic.
        value = _value(body, text, start, start + 200)
        if (
            len(value) < 4
            or _stands_in(value)
            or re.search(_ANCHOR, text[max(0, start - 120) : start] + value)
        ):
            continue
        after = text[start + len(value) : start + len(value) + 40]
        if _is_secret(name, rank, how, join, quote, value, after):
            taken = range(start, start + len(_value(body, text, start, len(text))))
            yield start, taken.stop, "password" if rank == 3 else "assigned secret"


def _candidates(text: str) -> Iterator[tuple[str, int, str, str, int]]:
    """Each place for a secret's value: the name, its rank, the join's way and text, and where."""
    listed = 0  # no list is read twice
    for match in re.finditer(_NAME, text, re.ASCII):
        end = match.end()
        name = re.split(r"\\[nrt]|[^\w .-]", text[max(0, match.start() - 24) : end])[-1]
        if not (rank := _rank(name)):
            continue
        ahead = text[end : end + 160]
        for how, cues, pattern in _JOINS:
            if not any(map(ahead.__contains__, cues)) or not (join := _compiled(pattern).match(text, end)):
                continue
            if how not in _ITEMS:
                yield name, rank, _weighed(how, name, join), join[0], join.end()
                continue
            position, singular = join.end(), re.sub(r"(?i)(?<=word|.key)s$", "", name)
            while position >= listed and (item := _compiled(_ITEMS[how]).match(text, position)):
                position = listed = item.end()
                # A call's arguments, variables and bullets under a sentence are rarely the secret.
                literal = item[1][-1] in "\"'" and not re.search(r"\w[\[(]$", join[0])
                sure = _is_key(name) if how == "dashes" else literal
                if len(item[1]) >= 6:
                    yield name, _rank(singular), "item" if sure else "near", join[0], item.start(1)


def _weighed(how: str, name: str, join: re.Match[str]) -> str:
    """Some joins say more or less according to what leads up to them."""
    if how == "below":
        return "sign" if _is_key(name) and join[0][-1] != "\n" else "near"
    if how == "fallback":  # prose has `the password or "magic link"`, but no variable or attribute
        return "sign" if name.isupper() or "." in name else "item"
    if how == "to":
        clause = join.string[max(0, join.start() - 60) : join.end()]
        return "beside" if re.search(_CHANGE, clause) else "near"
    return how


def _is_key(name: str) -> bool:
    """One word, as in YAML, and so not the end of `if not password:` or of a sentence."""
    return " " not in name.strip(" -")


def _opening(text: str, position: int) -> tuple[int, str, str]:
    """Where the value at a position starts, its quote, and the pattern that reads it."""
    match = _compiled(_OPENING).match(text, position)
    if not match or not (quote := match[1]):
        return match.end() if match else position, "", _BARE
    if len(quote) < 3:
        return match.end(), quote, rf"(?:[^\n\\{quote[-1]}]|(?!{re.escape(quote)})\\.)*+"
    # Triple quotes may as well close a docstring, so a further line counts only if it is one word.
    close = quote if len(quote) == 3 else r"\]\]>"
    line = rf"""\s{{1,80}}+(?=[^\s"':\]]++\s{{0,80}}?(?:\n|{close}))"""
    blank = _compiled(line).match(text, match.end())
    return (blank or match).end(), quote, rf"(?:(?!{close})[^\r\n]|{line})*+"


def _value(body: str, text: str, start: int, end: int) -> str:
    match = re.compile(body).match(text, start, end)
    value = match[0] if match else ""
    return value.rstrip(".,:)]}*?") if body is _BARE else value


@lru_cache(64)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


@lru_cache(256)
def _rank(name: str) -> int:
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)[-4:]).lower()
    return next((rank for rank, pattern in _NAMES if re.search(pattern, words)), 0)


def _is_secret(words: str, rank: int, how: str, join: str, quote: str, value: str, after: str) -> bool:
    """The less that the name and the syntax say, the more the value must look like a secret."""
    name = words.split()[-1]
    sign, quoted, flag = how == "sign", quote not in ("", "`"), name.startswith("--")
    stated, token = sign or flag or how in ("verb", "item"), name.lower().endswith("token")
    setting = name.isupper() and (rank > 1 or token or name.endswith("_PASS"))
    variable = setting and join.lstrip("\\\"'`]*") == "="
    # A quote before a space or an operator closes a string, as in "password=" + value.
    code = re.match(r"[\s+,;)]|\.\W" if quoted else _CODE, value) and not (variable and value[0].isupper())
    if code or re.fullmatch(_NAMING, value) or (name == "PASS" and not variable):
        return False
    if " " in value:
        named = rank == 3 or (rank == 2 and variable)
        return named and quoted and stated and how != "item" and not _is_message(value, setting)
    if rank == 1 and not token and re.fullmatch(r"[a-f\d-]{36,40}", value):
        return False  # a commit hash or a UUID
    if _looks_random(value):
        return rank > 1 or stated or token
    if how == "near":
        return False
    if rank == 1 and not variable:
        return bool(sign and quoted and re.fullmatch(r"[a-z\d-]{16,}" if token else r"[a-z\d]{20,}", value))
    if not (variable or quoted) and re.fullmatch(_DESCRIPTION, value):
        return False
    if len(value) >= (4 if sign and rank == 3 else 6) and re.search(_MIXED, value):
        return stated or rank == 3
    if how == "item":
        return False  # as in password: ["required"]
    if variable or (quoted and (sign or flag or name == "PASSWORD")):
        return not re.fullmatch(r"[A-Z_]+_[A-Z]+", value) and (rank == 3 or len(value) >= 8)
    if rank < 3 or not stated or not re.fullmatch(_PLAIN_PASSWORD, value):
        return False
    if how == "verb" and not quote and ":" not in join and re.fullmatch(_COMPOUND, value):
        return False
    return bool(re.match(_LAST, after) or value.count("-") > 2 or (how == "verb" and after.startswith(",")))


def _is_message(phrase: str, setting: bool) -> bool:
    """A label or an error rather than a passphrase."""
    if not (setting or re.match(r"[A-Z][a-z]* ", phrase)):
        return False
    return bool(re.search(_MESSAGE, phrase) or (not setting and re.search(_CAPTION, phrase)))


def _looks_random(value: str) -> bool:
    """Long, and changing between digits, capitals and small letters more often than words do."""
    longest = max(re.split(r"[/.:]" if value.islower() else r"[.:]", value), key=len)
    changes = len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z](?![a-z]{2})", longest))
    return len(longest) >= 16 and changes >= max(3, len(longest) / 10)


def _stands_in(value: str) -> bool:
    return value.lower() in _ORDINARY.split() or bool(re.match(_REFERENCE, value[:200]))
