"""Which files code search leaves out, and what part the others play in a project."""

import re
from functools import lru_cache

from oakgit.code.checkout import Checkout
from oakgit.code.languages import language_of
from oakgit.code.source import MAX_SOURCE_BYTES, Source
from oakgit.git import worktree
from oakgit.redaction import secret_files

_SECRET_NAME = re.compile(secret_files.NAME)
_SECRET_FOLDER = re.compile(secret_files.FOLDER)
_VENDORED_FOLDER = re.compile(
    r"/(node_modules|bower_components|_?vendor(ed)?|third[_-]?party|site-packages|\.?venv|Pods|\.yarn)/"
)
_GENERATED_FOLDER = re.compile(
    r"/(dist|__pycache__|__generated__|__snapshots__|\.next)/|^/(build|target|coverage)/"
)
_INSTALLED_BY_OAK = re.compile(r"\.\w+/(skills/oakgit/SKILL\.md|(hooks|plugins)/oakgit\.js(on)?)")
_GENERATED_NAME = re.compile(
    r"""( \.min\.(js|css) | \.(js|css)\.map | \.svg | \.lock | -lock\.(json|yaml) | ^go\.sum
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
    folder, _, name = path.rpartition("/")
    # A `secrets` folder holds either secrets or the code that handles them.
    return bool(_SECRET_NAME.fullmatch(name) or (_about_folder(folder) == "secret" and not language_of(name)))


def fit_to_show(checkout: Checkout, path: str) -> Source | None:
    """A record or an agent can name any file, so this keeps to the text that git tracks or would, masked."""
    source = None if holds_secrets(path) else checkout.source(path, MAX_SOURCE_BYTES)
    if (
        source
        and b"\0" not in source.data
        and worktree.listed(checkout.repo, [f":(literal){path}"], untracked=True)
    ):
        return source.masked()
    return None


def skipped_by_name(path: str) -> str | None:
    """Why a file isn't worth opening: `secret`, `vendored` or `generated`."""
    folder, _, name = path.rpartition("/")
    if holds_secrets(path):
        return "secret"
    if (reason := _about_folder(folder)) and reason != "secret":
        return reason
    return "generated" if _GENERATED_NAME.search(name) or _INSTALLED_BY_OAK.fullmatch(path) else None


@lru_cache(maxsize=256)  # every search asks about every file, in order
def _about_folder(folder: str) -> str | None:
    patterns = {"vendored": _VENDORED_FOLDER, "generated": _GENERATED_FOLDER, "secret": _SECRET_FOLDER}
    return next((reason for reason, pattern in patterns.items() if pattern.search(f"/{folder}/")), None)


def skipped_by_content(source: Source) -> str | None:
    """Why a file isn't worth searching: `binary` or `generated`."""
    if source.binary:
        return "binary"
    minified = len(source.data) > _MINIFIED_LINE * max(source.data.count(b"\n"), 4)
    if (minified and role(source.path) != "docs") or _GENERATED_NOTICE.search(source.data[:600]):
        return "generated"
    return None


@lru_cache(maxsize=8192)
def role(path: str) -> str:
    """`source`, `test`, `docs`, `config` or `i18n`."""
    return next((name for name, pattern in _ROLES.items() if pattern.search(path)), "source")
