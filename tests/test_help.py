"""What `oak --help` lists."""

import re

import pytest

from oakgit import api
from oakgit.api import wording
from oakgit.learnings.categories import CATEGORIES, OBSERVED
from oakgit.learnings.learning import LEARNING_STATUSES


def listed(project, *options):
    commands = project.run(*options).out.partition("Set up:")[2].partition("Examples:")[0]
    return re.findall(r"(?m)^  ([a-z-]+)  ", commands)


def test_help_shows_the_everyday_commands_and_all_of_them_on_request(project):
    everyday, everything = listed(project, "--help"), listed(project, "--help", "--all")
    assert len(everyday) <= 25 and {"remember", "search", "review", "inbox"} <= set(everyday)
    assert set(everything) - set(everyday) >= {"observe", "semantic-search", "agent", "sql", "export"}
    assert len(everything) == len(set(everything)) == 66
    assert project.json("priorities")["results"] == []


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        (wording.MEMORY_TYPES, api.TYPES),
        (wording.CATEGORIES, CATEGORIES),
        (wording.OBSERVED, OBSERVED),
        (wording.LEARNING_STATUSES, (*LEARNING_STATUSES, "all")),
        (wording.BACKLOG_STATUSES, (*api.STATUSES["backlog"], "archived", "all")),
        (wording.PRIORITIES, api.PRIORITIES),
        (wording.ENTITY_TYPES, api.ENTITY_TYPES),
    ],
)
def test_help_names_every_choice_that_there_is(text, choices):
    assert sorted(re.split(", | or ", text)) == sorted(choices)


def test_help_imports_no_operation(project):
    imported = project.spawn("--help", "--all", env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert "oakgit.cli.commands" in imported
    assert not re.findall(r"oakgit\.(?:writes|search|index|reports|team)\b", imported)
