import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oakgit.agents.install import jsonc

SCALARS = st.sampled_from([None, True, 1.5, "", "// no comment", "/* nor this */", 'a "b", }', "é\n"])
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner)
)
GAPS = st.sampled_from(["", "", " ", "\n  ", "\r\n\t", " // why, {\n", "/* ] */"])


@st.composite
def documents(draw):
    """An object, and a way that somebody might have typed it."""

    def spell(value):
        if isinstance(value, dict):
            members = [f'{draw(GAPS)}"{key}"{draw(GAPS)}:{spell(item)}' for key, item in value.items()]
        elif isinstance(value, list):
            members = [spell(item) for item in value]
        else:
            return f"{draw(GAPS)}{json.dumps(value)}{draw(GAPS)}"
        trailing = "," if members and draw(st.booleans()) else ""
        opener, closer = "{}" if isinstance(value, dict) else "[]"
        return f"{draw(GAPS)}{opener}{','.join(members)}{trailing}{draw(GAPS)}{closer}{draw(GAPS)}"

    value = draw(st.dictionaries(st.sampled_from("abc"), VALUES))
    return value, spell(value)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(documents())
def test_an_edit_changes_one_value_and_loses_no_comment(document):
    value, text = document
    assert jsonc.read(text) == value

    added = jsonc.add(text, ("new", "list", jsonc.APPEND), {"x": [1]})
    assert jsonc.read(added) == value | {"new": {"list": [{"x": [1]}]}}
    characters = iter(added)
    assert all(character in characters for character in text), "adding only inserts"

    removed = jsonc.remove(added, ("new",))
    assert jsonc.read(removed) == value
    assert removed.count("// why") == text.count("// why")
    for key in value:
        assert key not in jsonc.read(jsonc.remove(added, (key,)))


def test_a_new_member_follows_the_files_own_layout():
    text = '{\r\n\t"a": 1 // the first\r\n}\r\n'
    added = jsonc.add(text, ("b", "c"), 2)
    assert added == '{\r\n\t"a": 1, // the first\r\n\t"b": {\r\n\t\t"c": 2\r\n\t}\r\n}\r\n'
    assert jsonc.remove(added, ("b",)) == text


@pytest.mark.parametrize(
    "text", ['{"a" 1}', "{a: 1}", '{"a": 1', "{} x", "[" * 5000, "/* open", '{"a": [,]}']
)
def test_broken_text_is_refused(text):
    with pytest.raises(json.JSONDecodeError):
        jsonc.read(text)
