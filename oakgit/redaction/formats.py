"""Secrets with a fixed form: a vendor's prefix, or a place in a URL, a header, a key file or a command."""

from __future__ import annotations

import re

from oakgit.redaction import values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from oakgit.redaction import Span

# A word starts here, also after an escape as JSON, URLs and terminal colours write them.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[23][0DA])|(?<=[\[;\d]\dm)|(?<=\[m))"

# Kind, the prefixes that announce it, and what follows a prefix.
_TOKENS = (
    ("AWS key", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}\b"),
    ("API key", "LTAI AKID", r"[A-Za-z0-9]{16,}"),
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
    ("access token", "NRAK- NRII- NRAA- CFPAT- CCIPAT_ ATBB ATCTT BBDC- FLWSECK- EZAK EZTK", r"[\w=-]{24,}"),
    ("access token", "bkua_ squ_ sqp_ sqa_ waka_ xaat- xapt- rnd_ tfp_ phx_ napi_ fw_ fc-", r"[\w-]{24,}"),
    ("access token", "sk_ ak_ re_ tr_prod_ tr_dev_ shippo_ signkey- dp.st. dp.sa. dp.ct.", r"[\w.-]{23,}\w"),
    ("access token", "pat-na1- pat-na2- pat-eu1- access_token$", r"[\w$-]{32,}"),
    ("API key", "key-", r"[a-f\d]{32}\b"),
    ("password", "AVNS_ npg_", r"[\w-]{12,}"),
    ("private key", "AGE-SECRET-KEY-1", r"\w{50,}"),
    ("JWT", "eyJ", r"[\w-]{8,500}+\.[\w-]{8,}+(?:\.[\w-]+)*"),
)
_PREFIXES = [(kind, prefix, body) for kind, prefixes, body in _TOKENS for prefix in prefixes.split()]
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
# Prose says "identified by" too, so all but SQL's own quotes need capitals or the start of a statement.
_IDENTIFIED = r"(?i:identified (?:with \w{1,40} )?by) "
_IN_SQL = r"(?:(?=IDENTIFIED)|(?i:(?:create|alter) user|grant [^;\n]{1,80}? to) \S{1,80}+\s{1,20}+)"
_HEADER = r"""\\?["'\]]{0,2} ?[:=,]? ?\\?["']?"""
_URL_PASSWORD = r"""(?:[^\s"<>@:]|:(?!//))++(?:@(?:[^\s"'/,@]*+|[^\s"'.:,@]++(?<!/))(?=@))*+"""
_COOKIE = r"""(?!path=|domain=|expires=|max-age=|samesite=)[\w.-]{1,64}+=[^\s"'`;\\]*+"""
_URL_USER = r"""://[^\s:/?#"'\[]{0,128}+:(?!\d+[/?#,'])"""
_SCHEME = r"(?i:basic|bearer|token|apikey|bot|ntlm) (?![A-Za-z][a-z_-]{0,18}(?![\w=+/]))"
_COOKIES = rf"""(?<=[ :"'])(?<!\scookie )(?=[^\n"']{{0,200}}=[\w%.+/:-]{{8}})({_COOKIE}(?:; ?{_COOKIE})*+)"""
_READS_A_PASSWORD = r"""["']? ?\| ?(?:sudo -S|[^\n|]{0,200}--password-stdin)"""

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
    ("Telegram token", ":aa", r"(\d{8,12}:AA[\w-]{30,})"),
    ("authorization", "authorization", rf"(?i:authorization){_HEADER}{_SCHEME}([\w.~+/=|:-]{{6,}})"),
    ("authorization", "bearer", r"(?i)bearer (?=[\w.~+/-]{0,40}\d|[a-z]{20})([\w.~+/|-]{15,}\w=*)"),
    ("cookie", "cookie", rf"(?i)cookie{_HEADER}{_COOKIES}"),
    ("password", "curl", rf"""curl{_OPTIONS}{_CURL_USER}["']?[^\s:]{{0,64}}+:([^\s"'`\\]++)"""),
    ("cookie", "curl", rf"""curl{_OPTIONS}(?:-b|--cookie) ["']?{_COOKIES}"""),
    ("API key", "-us", r"\b([a-f\d]{32}-us\d\d?)\b"),
    ("password", "sqlplus expdp impdp", r"(?:sqlplus|expdp|impdp)(?: -\w)? \w{1,64}/([^\s@]{1,128})"),
    ("password", "smbclient rpcclient", rf"""client{_OPTIONS}-U ?["']?[^\s%]{{1,64}}%([^\s"'`]++)"""),
    ("password", "htpasswd", rf"htpasswd -[a-zA-Z]{{0,4}}b\w* (?:\S++ ){{1,2}}{_ARGUMENT}(?=[\"'`]|$|\n)"),
    ("password", "rabbitmqctl", rf"rabbitmqctl (?:add_user|change_password) \S{{1,64}} {_ARGUMENT}"),
    ("password", ":5432: pgpass", r"""[\w*]:(?:\d{4,5}|\*):[\w*-]{1,64}+:[\w.@*-]{1,64}+:([^\s"'`]++)"""),
    ("password", "chpasswd", r"""\w:([^\s"':]{1,128})["']? ?\| ?(?:sudo )?chpasswd"""),
    ("password", "-stdin sudo", rf"echo (?:-n )?{_ARGUMENT}{_READS_A_PASSWORD}"),
    ("password", "auth", r"""[aA]uth=?\(["'][^"'\n]{1,64}["'], ?["']([^"'\n]{1,128})"""),
    ("password", "identified", rf"{_IDENTIFIED}'([^'\n]{{1,128}})'"),
    ("password", "identified", rf"""{_IN_SQL}{_IDENTIFIED}(?!PASSWORD|RANDOM|VALUES)(\w[^\s"'`;]*+)"""),
    ("password", "identified", rf"""{_IN_SQL}{_IDENTIFIED}\\?"([^"\n\\]{{1,128}}+)\\?["]"""),
)

# Programs, and their short option for a password. Long options are found by their names.
_PASSWORD_OPTIONS = (
    ("mysql mariadb", r"-p(?![\d:]+\s)"),
    ("7z rar", "-p"),
    ("sshpass login mongo cqlsh", r"-p[ =]?+(?![\d:]+\s)"),
    ("redis-cli valkey-cli", "-a ?+"),
    ("ldap", "-w ?+"),
    ("sqlcmd bcp isql mosquitto_ ipmitool zip unzip", "-P ?+"),
    ("openssl", "-k "),
)
_PLACES_BY_CUE = [(cue, kind, pattern) for kind, cues, pattern in _PLACES for cue in cues.split()]


def tokens(text: str, words: list[str]) -> Iterator[Span]:
    """Tokens with a vendor's prefix. `words` are the text's unusual words."""
    long_words = " ".join([word for word in words if len(word) >= 15])
    for kind, prefix, body in _PREFIXES if long_words else ():
        if prefix in long_words:
            # The prefix comes first, so that the regex engine can skip from one occurrence to the next.
            literal = re.escape(prefix)
            for match in re.finditer(rf"{literal}(?<=(?:{_START}){literal})({body}\w*)", text, re.ASCII):
                if not re.fullmatch(_SAMPLE, match[1]):
                    yield *match.span(), kind


def places(text: str, lower: str) -> Iterator[Span]:
    """Whatever stands where only a secret can."""
    cued = {pattern: kind for cue, kind, pattern in _PLACES_BY_CUE if cue in lower}
    for programs, option in _PASSWORD_OPTIONS:
        for program in programs.split() if f" {option[:2]}" in text else ():
            if program in text:
                cued[rf"{program}(?<![\w-]{program})\w{{0,10}}+{_OPTIONS}{option}{_ARGUMENT}"] = "password"
    for pattern, kind in cued.items():
        for match in re.finditer(pattern, text, re.ASCII):
            if match[1] and (kind == "private key" or not values.is_placeholder(match[1])):
                yield *match.span(1), kind
