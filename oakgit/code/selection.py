"""Which files code search leaves out, and what part the others play in a project."""

import re

from oakgit.code.source import Source

_SECRET = re.compile(
    r"""(^|/)(
        \.env(rc|[._-][^/]*)? | [^/]*\.env | \.dev\.vars
      | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.htpasswd | \.git-credentials | \.dockercfg | kubeconfig
      | id_(rsa|dsa|ecdsa|ed25519)[^/]* | (\.ssh|\.aws|\.gnupg|\.?secrets)/[^/.]* | \.?(secrets?|credentials)
      | ([^/]*[._-])? (secrets?|credentials?|service[_-]?account) ([._-][^/]*)?
        \.(json|ya?ml|toml|ini|txt|xml|properties)
      | [^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(\.backup)?)
    )$""",
    re.IGNORECASE | re.VERBOSE,
)
_VENDORED = re.compile(
    r"(^|/)(node_modules|bower_components|_?vendor(ed)?|third[_-]?party|site-packages|\.?venv|Pods|\.yarn)/"
)
_GENERATED = re.compile(
    r"""(^|/)(dist|__pycache__|__generated__|__snapshots__|\.next)/ | ^(build|target|coverage)/
      | ( \.min\.(js|css) | \.(js|css)\.map | \.svg | \.lock | -lock\.(json|yaml) | (^|/)go\.sum
        | \.pb\.(go|cc|h) | _pb2(_grpc)?\.pyi? | [._]generated\.\w+ | \.[Dd]esigner\.cs )$""",
    re.VERBOSE,
)
_GENERATED_NOTICE = re.compile(
    rb"""^[ \t]*(\#|//|/?\*|<!--|--|\"\"\")[^\w\n]*
        ( @generated | auto-generated> | .*\bgenerated\b.*\bdo\ not\ (edit|modify)
        | this\ (file|code)\ (is|was)\ (auto-?|automatically\ )generated )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_MINIFIED_LINE = 500
"""No one writes a file whose lines are this long on average, unless it is prose."""

_ROLES = {
    "i18n": re.compile(r"(^|/)(locales?|i18n|l10n|translations)/.*\.(json|ya?ml|xml|properties)$|\.pot?$"),
    "test": re.compile(
        r"""(^|/)(tests?|__tests__|specs?|testdata|e2e|[\w.]+\.Tests?)/
          | (^|/)(test_[^/]*|conftest\.py|tests?\.\w+)$ | ([._-](test|spec)|[a-z0-9](Tests?|IT))\.\w+$""",
        re.VERBOSE,
    ),
    "docs": re.compile(r"(^|/)(docs?|examples?)/|\.(mdx?|rst|txt|adoc)$|(^|/)(README|LICENSE|NOTICE)[^/.]*$"),
    "config": re.compile(r"\.(jsonc?|ya?ml|toml|ini|cfg|conf|xml|properties|csv|tsv)$|(^|/)\.[^/]*$"),
}


def holds_secrets(path: str) -> bool:
    return _SECRET.search(path) is not None


def skipped_by_name(path: str) -> str | None:
    """Why a file isn't worth opening: `secret`, `vendored` or `generated`."""
    patterns = (("secret", _SECRET), ("vendored", _VENDORED), ("generated", _GENERATED))
    return next((reason for reason, pattern in patterns if pattern.search(path)), None)


def skipped_by_content(source: Source) -> str | None:
    """Why a file isn't worth searching: `binary` or `generated`."""
    if source.binary:
        return "binary"
    minified = len(source.data) > _MINIFIED_LINE * max(source.data.count(b"\n"), 4)
    if (minified and role(source.path) != "docs") or _GENERATED_NOTICE.search(source.data[:600]):
        return "generated"
    return None


def role(path: str) -> str:
    """`source`, `test`, `docs`, `config` or `i18n`."""
    return next((name for name, pattern in _ROLES.items() if pattern.search(path)), "source")
