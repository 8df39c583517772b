"""What `oak --help` lists."""

import re


def listed(project, *options):
    commands = project.run(*options).out.partition("Set up:")[2].partition("Examples:")[0]
    return re.findall(r"(?m)^  ([a-z-]+)  ", commands)


def test_help_shows_the_everyday_commands_and_all_of_them_on_request(project):
    everyday, everything = listed(project, "--help"), listed(project, "--help", "--all")
    assert len(everyday) <= 25 and {"remember", "search", "review", "inbox"} <= set(everyday)
    assert set(everything) - set(everyday) >= {"observe", "semantic-search", "agent", "sql", "export"}
    assert len(everything) == len(set(everything)) == 66
    assert project.json("priorities")["results"] == []
