"""Definitions, imports, chunks and fingerprints in each language."""

import pytest

from oakgit.code.chunks import chunks
from oakgit.code.fingerprints import fingerprint, locate
from oakgit.code.selection import role, skipped_by_content, skipped_by_name
from oakgit.code.source import Source


def source(path, text):
    return Source(path, text.encode())


# A file in each language, the symbol in it, the same symbol as a formatter leaves it, and its imports.
SAMPLES = {
    "cart.py": (
        "import os.path\nfrom .tax import rate\nclass Cart:\n  def total(self, a):\n"
        "    '''Add up the cart. And more.'''\n    return add(a, 'x', 1)\n",
        "class Cart:\n    def total(\n        self,\n        a,\n    ):\n        # Why.\n"
        '        return (add(a, "x", 1))\n',
        ["os.path", ".tax.rate"],
    ),
    "cart.js": (
        "import a from './tax'\nconst b = require('fs')\nclass Cart {\n  /** Add up the cart. */\n"
        "  total(a) { return add(x => x, 'x', 1) }\n}\n",
        'class Cart {\n  total(a) {\n    return add(\n      (x) => x, // why\n      "x",\n'
        "      1,\n    );\n  }\n}\n",
        ["./tax", "fs"],
    ),
    "cart.ts": (
        "import {a} from 'zod'\nexport class Cart {\n  // Add up the cart.\n  @cached\n"
        "  total = (a: {b: string, c: A | B}): number => a.n * 2 + 1\n}\n",
        "export class Cart {\n  @cached total = (a: {\n    b: string;\n    c:\n      | A\n      | B;\n"
        "  }): number => (a.n * 2) + 1;\n}\n",
        ["zod"],
    ),
    "cart.tsx": (
        "import React from 'react'\nclass Cart {\n  // Add up the cart.\n"
        "  total() { return <b id='x'>Your total {1}</b> }\n}\n",
        'class Cart {\n  total() {\n    return (\n      <b id="x">\n        {/* why */}\n        Your\n'
        "        total {1}\n      </b>\n    );\n  }\n}\n",
        ["react"],
    ),
    "cart.go": (
        'package p\nimport "net/http"\n// Add up the cart.\n'
        "func (c *Cart[T]) total() int { return add(c, 1) }\n",
        "package p\nfunc (c *Cart[T]) total() int {\n\treturn add(\n\t\tc,\n\t\t1,\n\t)\n}\n",
        ["net/http"],
    ),
    "cart.rs": (
        "use std::io::{Read, Write};\nimpl<T> Cart<T> {\n/// Add up the cart.\n#[inline]\n"
        "fn total(&self) -> u8 { add(self, 1) }\n}\n",
        "impl<T> Cart<T> {\n    #[inline]\n    fn total(&self) -> u8 {\n"
        "        add(self, /* why */ 1,)\n    }\n}\n",
        ["std::io::Read", "std::io::Write"],
    ),
    "Cart.java": (
        "import java.util.List;\nclass Cart {\n/**\n * Add up the cart.\n * @return the sum\n */\n"
        "@Override int total() { return 1; }\n}\n",
        "class Cart {\n  @Override\n  int total()\n  {\n    return 1; // why\n  }\n}\n",
        ["java.util.List"],
    ),
    "cart.cpp": (
        '#include <vector>\n#include "cart.h"\n// Add up the cart.\n'
        "const int &Cart::total() const { return n[1]; }\n",
        "const int& Cart::total() const\n{\n    return n[ 1 ];\n}\n",
        ["vector", "cart.h"],
    ),
    "Cart.cs": (
        "using System.Linq;\nnamespace Shop;\nclass Cart {\n/// <summary>Add up the cart.</summary>\n"
        "int total() { return 1; }\n}\n",
        "class Cart\n{\n    int total()\n    {\n        return 1;\n    }\n}\n",
        ["System.Linq"],
    ),
    "cart.rb": (
        "require 'json'\nclass Cart\n  # Add up the cart.\n  def total; add('x', 1); end\nend\n",
        'class Cart\n  def total\n    # Why.\n    add("x", 1)\n  end\nend\n',
        ["json"],
    ),
    "cart.c": (
        "#include <stdio.h>\n/* Add up the cart. */\nstatic char **total(int a) { return p + 1; }\n",
        "static char **\ntotal (int a)\n{\n\treturn (p + 1);\n}\n",
        ["stdio.h"],
    ),
    "bin/cart": (
        "#!/usr/bin/env bash\nsource ./tax.sh\n# Add up the cart.\ntotal() { echo 1; }\n",
        "#!/bin/sh\ntotal() {\n  echo \\\n    1\n}\n",
        ["./tax.sh"],
    ),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_each_language_gives_definitions_and_imports(path):
    text, _, imports = SAMPLES[path]
    file = source(path, text)
    [total] = file.find("total")
    assert total.symbol == ("total" if path in ("cart.c", "bin/cart") else "Cart.total")
    assert (total.kind, total.summary.rstrip(".")) == ("function", "Add up the cart")
    assert file.imports() == imports
    assert [chunk.symbol for chunk in chunks(file) if "1" in chunk.text] == [total.symbol]


@pytest.mark.parametrize("path", SAMPLES)
def test_a_fingerprint_ignores_formatting_and_sees_an_edit(path):
    text, formatted, _ = SAMPLES[path]
    known = fingerprint(source(path, text), "total")
    assert locate(source(path, formatted), "total", None, known).same
    assert locate(source(path, "\ufeff" + text.replace("\n", "\r\n")), "total", None, known).same
    assert not locate(source(path, text.replace("1", "2")), "total", None, known).same


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "def f():\n  if a:\n    b()\n    c()\n", "def f():\n  if a:\n    b()\n  c()\n"),
        ("a.py", "def f(): return (a + b) * c", "def f(): return a + b * c"),
        ("a.rs", "fn f() { g(|a| h(a)) }", "fn f() { g(|a| { h(a); }) }"),
        ("a.py", "def f(): return (a,)", "def f(): return (a)"),
        ("a.py", "def f(): return a[1,]", "def f(): return a[1]"),
        ("a.py", "def f(): return 'a b'", "def f(): return 'a  b'"),
        ("a.py", "def f(): return 'a # b'", "def f(): return 'a # c'"),
        ("a.py", "def f(): return '{a}'", "def f(): return f'{a}'"),
        ("a.py", "def f(): return '\\n'", "def f(): return r'\\n'"),
        ("a.py", "def f(): return 'a'", "def f(): return b'a'"),
        ("a.py", "def f(): return ['a' 'b']", "def f(): return ['a', 'b']"),
        ("a.py", "def f(): return f'{a:>3}'", "def f(): return f'{a:<3}'"),
        ("a.py", "@cache\ndef f(): pass", "def f(): pass"),
        ("a.py", "def f(): pass", "async def f(): pass"),
        ("a.py", "f = 30", "f = 45"),
        ("a.py", "f = 1.0", "f = 1"),
        ("a.py", "f = 10", "f = 100"),
        ("a.py", "f = {'a': 1}", "f = {a: 1}"),
        ("a.py", "f = r'\\xA0'", "f = r'\\xa0'"),
        ("a.js", "const f = () => ({a: 'b'})", "const f = () => ({a: b})"),
        ("a.js", "const f = () => ({['a']: 1})", "const f = () => ({[a]: 1})"),
        ("a.js", "const f = () => g()", "const f = () => g"),
        ("a.js", "const f = () => new A().b", "const f = () => new A.b"),
        ("a.js", "function f() { for (;a;) {} }", "function f() { for (a;;) {} }"),
        ("a.js", "function f() { return a }", "function f() { return\na }"),
        ("a.js", "const f = () => `a ${b} c`", "const f = () => `a ${b}  c`"),
        ("a.js", "const f = () => /a b/", "const f = () => /a  b/"),
        ("a.js", "const f = () => [a,,]", "const f = () => [a]"),
        ("a.ts", "function f(a: string) {}", "function f(a: number) {}"),
        ("a.rs", "fn f() -> u8 { g() }", "fn f() -> u8 { g(); }"),
        ("a.rs", "#[derive(Copy)]\nstruct f;", "#[derive(Clone)]\nstruct f;"),
        ("a.c", "int f() { return 'a'; }", 'int f() { return "a"; }'),
        ("a.c", "#define f(a) (a + 1)\n", "#define f(a) (a - 1)\n"),
        ("a.rb", "def f; '#{a}'; end", 'def f; "#{a}"; end'),
        ("a.sh", "f() { echo '$a'; }", 'f() { echo "$a"; }'),
        ("a.sh", "f() {\ncat <<E\na $b c\nE\n}", "f() {\ncat <<E\nz $b c\nE\n}"),
        ("a.kt", "fun f() {\n  a()\n}\n", "fun f() {\n  b()\n}\n"),
        ("a.yml", "f:\n  a: 1\n  b: 2\n", "f:\n  a: 1\n    b: 2\n"),
    ],
)
def test_changes_that_look_like_formatting_are_changes(path, before, after):
    assert not locate(source(path, after), "f", None, fingerprint(source(path, before), "f")).same


def test_a_symbol_without_a_grammar_is_its_indented_block_or_its_section():
    kotlin = source("a.kt", "val x = pay()\nfun pay() {\n  charge()\n}\nfun other() {}\n")
    assert [(each.start, each.end) for each in kotlin.find("pay")] == [(2, 4)]
    guide = source("a.md", "# Guide\n## Rolling back\n```\n# a comment\n```\n### Why\nText\n## Next\n")
    assert [(each.start, each.end) for each in guide.find("rolling-back")] == [(2, 7)]


def test_nested_functions_can_be_anchored_and_very_deep_code_is_read():
    file = source("a.py", "def outer():\n    def inner():\n        return " + "1 + " * 5000 + "1\n")
    assert [each.symbol for each in file.find("inner")] == ["outer.inner"]
    assert fingerprint(file, "outer.inner") != fingerprint(file, "outer")


def test_a_range_notices_a_change_to_one_of_two_equal_lines():
    text = "a = 1\nretry()\nb = 2\nretry()\n"
    known = fingerprint(source("a.py", text), lines=(2, 2))
    assert locate(source("a.py", f"import x\n{text}"), None, (2, 2), known).same
    assert not locate(source("a.py", text.replace("retry()", "stop()", 1)), None, (2, 2), known).same


def test_chunks_cover_every_line_once_but_the_licence():
    body = "".join(f"    step_{n}()\n" for n in range(300))
    file = source(
        "a.py", f"# Copyright Example\nimport os\nclass A:\n  x = 1\n  def run(self):\n{body}go()\n"
    )
    found = chunks(file)
    assert [line for chunk in found for line in chunk.text.split("\n")] == file.lines[1:]
    assert [chunk.symbol for chunk in found] == ["", "A", "A.run", "A.run", "A.run", ""]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "@overload\ndef f(a: int): ...\n\n@overload\ndef f(a: str): ...\ndef f(a):\n  return a\n"),
        ("a.ts", "export function f(a: A): A;\nexport function f(a: B): B;\nexport function f(a) { a }\n"),
    ],
)
def test_overloaded_signatures_are_one_chunk_with_their_function(path, text):
    assert [(chunk.symbol, chunk.text) for chunk in chunks(source(path, text))] == [("f", text.rstrip())]


def test_what_is_skipped_and_what_part_the_rest_plays():
    for path in (".env", "api/.env.production", "certs/site.key", "deploy/prod-secrets.yaml", ".ssh/id_rsa"):
        assert skipped_by_name(path) == "secret"
    assert [skipped_by_name(path) for path in ("a/vendor/b.go", "uv.lock")] == ["vendored", "generated"]
    assert skipped_by_name(".claude/skills/oakgit/SKILL.md") == "generated"
    for path in ("src/secrets.py", "src/env.ts", "src/build/plan.py", "src/vendors.py", "app/credentials.rb"):
        assert skipped_by_name(path) is None
    assert skipped_by_content(source("a.go", "// Code generated by stringer. DO NOT EDIT.\n")) == "generated"
    assert skipped_by_content(source("a.js", "var a=1;" * 1000)) == "generated"
    assert skipped_by_content(source("a.py", "# Ids are generated here.\n")) is None
    paths = ("src/latest.py", "a/b_test.go", "src/CartTest.java", "docs/a.py", "ci.yml", "locales/de.json")
    assert [role(path) for path in paths] == ["source", "test", "test", "docs", "config", "i18n"]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.rs", "fn f() { match a { 1 => g(), _ => 0 } }", "fn f() { match a { 1 => { g() } _ => 0, } }"),
        ("a.rs", "fn f() { g(|a| a + 1) }", "fn f() { g(|a| {\n // one more\n a + 1\n}) }"),
        ("a.sh", "f() { ls; }", "function f {\n  ls\n}"),
        ("a.cs", "class A { void f() { g(); } }", "class A { void f() {\n#region G\ng();\n#endregion\n} }"),
    ],
)
def test_braces_and_marks_that_only_lay_code_out_are_no_change(path, before, after):
    assert locate(source(path, after), "f", None, fingerprint(source(path, before), "f")).same


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", r"f = '\xA0\uFEFF\N{bullet}'", r'f = "\xa0\ufeff\N{BULLET}"'),
        ("a.py", "f = .5 + 5. + 1E+3", "f = 0.5 + 5.0 + 1e3"),
        ("a.js", "const f = () => .5 + 1.50 + 2.0", "const f = () => 0.5 + 1.5 + 2"),
        ("a.js", "const f = () => ({'a': 1, 'b'() {}})", "const f = () => ({ a: 1, b() {} })"),
        ("a.ts", "interface f { 'a': 1 }", "interface f { a: 1 }"),
        ("a.tsx", "const f = () => [new Date, {'a': 1}]", "const f = () => [new Date(), { a: 1 }]"),
    ],
)
def test_a_formatters_respelling_is_no_change(path, before, after):
    assert locate(source(path, after), "f", None, fingerprint(source(path, before), "f")).same
