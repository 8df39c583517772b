"""The languages that oak parses. Adding one takes a row here and its grammar wheel."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tree_sitter


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    extensions: str
    grammar: str
    """The function that returns the grammar, as `module.function`."""
    definitions: Mapping[str, str]
    """Node types by kind: function, type, variable, or scope, which only qualifies the names inside it."""
    imports: str
    """A tree-sitter query that captures each imported `@module`, and each `@member` taken from one."""
    optional_semicolons: bool = False
    equal_quotes: bool = False
    """Whether single and double quotes mean the same."""


_SCRIPT = {
    "function": "function_declaration generator_function_declaration method_definition function_signature "
    "method_signature abstract_method_signature",
    "type": "class_declaration abstract_class_declaration interface_declaration type_alias_declaration "
    "enum_declaration",
    "variable": "variable_declarator field_definition public_field_definition assignment_expression pair",
    "scope": "internal_module",
}
_SCRIPT_IMPORTS = """(_ source: (string) @module)
    (call_expression function: _ @call arguments: (arguments . (string) @module)
        (#any-of? @call "require" "import"))"""
_C = {
    "function": "function_definition preproc_function_def",
    "type": "struct_specifier union_specifier enum_specifier class_specifier type_definition "
    "alias_declaration",
    "variable": "preproc_def init_declarator",
    "scope": "namespace_definition",
}
_C_IMPORTS = "(preproc_include path: _ @module)"

LANGUAGES = (
    Language(
        "python",
        ".py .pyi",
        "tree_sitter_python.language",
        {
            "function": "function_definition",
            "type": "class_definition type_alias_statement",
            "variable": "assignment",
        },
        """(import_statement name: [(dotted_name) @module (aliased_import name: _ @module)])
        (import_from_statement module_name: _ @module
            [name: (dotted_name) @member name: (aliased_import name: _ @member) (wildcard_import)])""",
        optional_semicolons=True,
        equal_quotes=True,
    ),
    *(
        Language(name, extensions, grammar, _SCRIPT, _SCRIPT_IMPORTS, True, True)
        for name, extensions, grammar in (
            ("javascript", ".js .jsx .mjs .cjs", "tree_sitter_javascript.language"),
            ("typescript", ".ts .mts .cts", "tree_sitter_typescript.language_typescript"),
            ("typescript", ".tsx", "tree_sitter_typescript.language_tsx"),
        )
    ),
    Language(
        "go",
        ".go",
        "tree_sitter_go.language",
        {
            "function": "function_declaration method_declaration",
            "type": "type_spec type_alias",
            "variable": "const_spec var_spec",
        },
        "(import_spec path: _ @module)",
        optional_semicolons=True,
    ),
    Language(
        "rust",
        ".rs",
        "tree_sitter_rust.language",
        {
            "function": "function_item function_signature_item macro_definition",
            "type": "struct_item enum_item union_item trait_item type_item",
            "variable": "const_item static_item",
            "scope": "impl_item mod_item",
        },
        """(use_declaration
            argument: [(identifier) (scoped_identifier) (use_as_clause) (use_wildcard)] @module)
        (use_declaration argument: (scoped_use_list path: _ @module list: (use_list (_) @member)))
        (extern_crate_declaration name: _ @module)""",
    ),
    Language(
        "java",
        ".java",
        "tree_sitter_java.language",
        {
            "function": "method_declaration constructor_declaration compact_constructor_declaration",
            "type": "class_declaration interface_declaration enum_declaration record_declaration "
            "annotation_type_declaration",
            "variable": "variable_declarator enum_constant",
        },
        "(import_declaration (scoped_identifier) @module)",
    ),
    Language("c", ".c", "tree_sitter_c.language", _C, _C_IMPORTS),
    # A .h file may hold either language, and the C++ grammar reads both.
    Language("c++", ".cc .cpp .cxx .h .hh .hpp .hxx", "tree_sitter_cpp.language", _C, _C_IMPORTS),
    Language(
        "c#",
        ".cs",
        "tree_sitter_c_sharp.language",
        {
            "function": "method_declaration constructor_declaration local_function_statement",
            "type": "class_declaration struct_declaration interface_declaration enum_declaration "
            "record_declaration delegate_declaration",
            "variable": "variable_declarator property_declaration",
        },
        "(using_directive [(qualified_name) (identifier)] @module .)",
    ),
    Language(
        "ruby",
        ".rb .rake .gemspec Rakefile Gemfile",
        "tree_sitter_ruby.language",
        {"function": "method singleton_method", "type": "class module", "variable": "assignment"},
        """(call method: _ @call arguments: (argument_list . (string) @module)
            (#any-of? @call "require" "require_relative"))""",
        optional_semicolons=True,
        equal_quotes=True,
    ),
    Language(
        "shell",
        ".sh .bash",
        "tree_sitter_bash.language",
        {"function": "function_definition", "variable": "variable_assignment"},
        '(command name: _ @call . argument: _ @module (#any-of? @call "source" "."))',
        optional_semicolons=True,
    ),
)
_BY_EXTENSION = {extension: language for language in LANGUAGES for extension in language.extensions.split()}
_INTERPRETERS = {
    b"python": ".py",
    b"node": ".js",
    b"ruby": ".rb",
    b"bash": ".sh",
    b"/sh": ".sh",
    b" sh": ".sh",
}


def language_of(path: str, data: bytes = b"") -> Language | None:
    """The language of a file, by its name or else by its `#!` line."""
    name = posixpath.basename(path)
    extension = posixpath.splitext(name)[1].lower() or name
    if extension not in _BY_EXTENSION and data.startswith(b"#!"):
        first = data.partition(b"\n")[0]
        extension = next((known for word, known in _INTERPRETERS.items() if word in first), "")
    return _BY_EXTENSION.get(extension)


@cache
def grammar(language: Language) -> "tree_sitter.Language":
    import tree_sitter

    module, _, function = language.grammar.rpartition(".")
    return tree_sitter.Language(getattr(import_module(module), function)())


@cache
def import_query(language: Language) -> "tree_sitter.Query":
    import tree_sitter

    return tree_sitter.Query(grammar(language), language.imports)
