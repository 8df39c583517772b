"""Which of a repository's files and folders an import means, judged from paths alone."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterable

_FOLDER_FILES = ("__init__", "index", "mod", "lib")
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_PYTHON = (".py", ".pyi")
_DOTTED = (*_PYTHON, ".java", ".cs")
_SOURCE_ROOTS = ("", "src", "lib", "include", "app")
_OWN_CRATE = ("crate", "self", "super")
_STANDARD = re.compile(r"(?:std|core|alloc|javax?|System)\b")
_NODE = {"fs", "path", "os", "url", "util", "http", "https", "crypto", "events", "stream", "child_process"}


class Modules:
    """The modules of one repository, by each ending of their paths."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._exact: dict[str, str] = {}
        for path in paths:
            module, folder = posixpath.splitext(path)[0], posixpath.dirname(path)
            self._exact[module] = path
            if posixpath.basename(module) in _FOLDER_FILES:
                self._exact[folder] = path
            self._exact.setdefault(folder, folder)
        roots = (path for path in self._exact.values() if path.endswith("/src/lib.rs"))
        self._crates = {root.split("/")[-3].replace("-", "_"): posixpath.dirname(root) for root in roots}
        self._endings: dict[str, list[str]] = defaultdict(list)
        for module in self._exact:
            parts = module.split("/")
            for start in range(len(parts)):
                self._endings["/".join(parts[start:])].append(module)

    def resolve(self, importer: str, name: str) -> str | None:
        """The file or folder that `importer` means by `name`, or None if that lies outside."""
        if importer.endswith(".rs"):
            return self._rust(importer, name.split("::"))
        found = self._module(importer, name)
        if found is None and importer.endswith(_PYTHON):  # in `from a import b`, b may be no module
            return self._module(importer, re.sub(r"(?<=\w)\.\w+$|(?<=\.)\w+$", "", name))
        return found

    def _rust(self, importer: str, parts: list[str]) -> str | None:
        """The deepest module on a path, which may go on to name something inside that module."""
        folder, stem = posixpath.split(importer.removesuffix(".rs"))
        module = folder if stem in ("mod", "lib", "main") else posixpath.join(folder, stem)
        if parts[0] == "crate":
            module = re.sub(r"((?:^|/)src)/(?!.*\bsrc/).*", r"\1", folder)
        elif parts[0] in self._crates:
            module = self._crates[parts.pop(0)]
        elif parts[0] not in _OWN_CRATE and posixpath.join(module, parts[0]) not in self._exact:
            return None
        for part in parts:
            if part == "super":
                module = posixpath.dirname(module)
            elif posixpath.join(module, part) in self._exact:
                module = posixpath.join(module, part)
            elif part not in _OWN_CRATE:
                break
        return self._exact.get(module)

    def _module(self, importer: str, name: str) -> str | None:
        folder, suffix = posixpath.dirname(importer), posixpath.splitext(importer)[1]
        if suffix in _DOTTED:
            dots = len(name) - len(name.lstrip("."))
            name = "./" * bool(dots) + "../" * (dots - 1) + name[dots:].replace(".", "/")
        elif posixpath.splitext(name)[1] in (*_SCRIPTS, ".h", ".hpp", ".sh", ".rb"):
            name = posixpath.splitext(name)[0]
        if name.startswith("."):
            return self._exact.get(posixpath.normpath(posixpath.join(folder, name)))
        aliased = name.startswith(("@/", "~/", "#/"))
        parts = name.split("/")[aliased:]
        if suffix == ".go":  # a package's path starts with its module's, which has a host name
            guesses = [parts[start:] for start in range(1, len(parts))] if "." in parts[0] else [parts]
        elif suffix == ".java":  # the name may go on to something inside the class
            guesses = [parts[:end] for end in range(len(parts), 2, -1)]
        elif (suffix in _SCRIPTS and not aliased and len(parts) == 1) or _is_standard(importer, name):
            return None
        else:
            guesses = [parts]
        for guess in guesses:
            ending = "/".join(guess)
            found = self._endings.get(ending, [])
            if len(guess) == 1 and not aliased:  # any folder may hold a `json`, and that is not what is meant
                found = [m for m in found if posixpath.dirname(m) in (folder, *_SOURCE_ROOTS)]
            if found:
                return self._exact[max(found, key=lambda m: (len(posixpath.commonpath([m, importer])), m))]
        return None


def library(importer: str, name: str) -> str | None:
    """The outside package that an unresolved import names, unless it comes with the language."""
    suffix = posixpath.splitext(importer)[1]
    if not name or name[0] in "./~#$" or name.startswith("@/") or _is_standard(importer, name):
        return None
    if suffix == ".go":
        return "/".join(name.split("/")[:3]) if "." in name.split("/")[0] else None
    if suffix in (".java", ".cs"):
        return ".".join(name.split(".")[: 3 if suffix == ".java" else 2])
    if suffix in (*_PYTHON, ".rs"):
        package = re.split(r"\.|::", name)[0]
        return None if package in _OWN_CRATE else package
    return "/".join(name.split("/")[: 1 + name.startswith("@")]) if suffix in (*_SCRIPTS, ".rb") else None


def _is_standard(importer: str, name: str) -> bool:
    first = re.split(r"[./]", name)[0]
    if importer.endswith(_PYTHON):
        return first in sys.stdlib_module_names
    if importer.endswith(_SCRIPTS):
        return first in _NODE or name.startswith(("node:", "bun:"))
    return importer.endswith((".rs", ".java", ".cs")) and bool(_STANDARD.match(name))
