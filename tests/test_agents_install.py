import json
import os
import shutil
import subprocess
import tomllib

import pytest

from oakgit.agents.adapters import NAMES
from oakgit.agents.install import jsonc

THEIR_FILES = {
    ".claude/settings.json": """\ufeff{\r
\t// Keep the formatter first.\r
\t"hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "fmt"}]}]},\r
\t"model": "opus" /* for now */\r
}""",
    ".mcp.json": '{"mcpServers":{"db":{"command":"db","env":{"URL":"http://db//x"}}}}',
    ".codex/config.toml": '# Ours\nmodel = "o5"\n\n[mcp_servers.db]\ncommand = "db" # no newline after this',
    ".cursor/hooks.json": '{\n    "version": 1,\n    "hooks": {\n        "stop": [\n        ],\n    },\n}\n',
    ".cursor/mcp.json": "",
    ".gemini/settings.json": "{}\n",
    ".vscode/mcp.json": '// Servers\n{\n  "servers": {\n    // none yet\n  }\n}\n',
    "opencode.jsonc": '{\n  "$schema": "https://opencode.ai/config.json" // the schema\n}\n',
}


def tree(project):
    return {
        path.relative_to(project.root).as_posix(): path.is_file() and path.read_bytes()
        for path in project.root.rglob("*")
        if ".git" not in path.parts
    }


def commands(settings):
    if isinstance(settings, dict):
        return [settings["command"]] if "command" in settings else commands(list(settings.values()))
    return [found for item in settings for found in commands(item)] if isinstance(settings, list) else []


@pytest.mark.parametrize("agent", NAMES)
def test_an_agent_is_connected_once_and_leaves_no_trace(project, agent):
    before = tree(project)
    project.run("agents", "install", agent)
    installed = tree(project)

    assert project.json("agents", "status", agent)["results"][0]["installed"]
    assert not any(str(project.root).encode() in data for data in installed.values() if data)
    assert project.json("agents", "install", agent)["changes"] == []
    assert tree(project) == installed

    project.run("agents", "uninstall")
    assert tree(project) == before


def test_other_settings_stay_and_uninstall_gives_back_the_bytes(project):
    project.commit("Set up agents", THEIR_FILES)
    (project.root / ".windsurf").mkdir()
    before = tree(project)
    project.run("agents", "install", *NAMES)

    claude = project.read(".claude/settings.json")
    assert "// Keep the formatter first." in claude and "/* for now */" in claude
    assert commands(jsonc.read(claude)["hooks"]["PostToolUse"])[0] == "fmt"
    assert set(json.loads(project.read(".mcp.json"))["mcpServers"]) == {"db", "oak"}
    assert tomllib.loads(project.read(".codex/config.toml"))["mcp_servers"] == {
        "db": {"command": "db"},
        "oak": {"command": "oak", "args": ["mcp", "--tools", "core"]},
    }
    assert jsonc.read(project.read("opencode.jsonc"))["mcp"]["oak"]["command"] == [
        "oak",
        "mcp",
        "--tools",
        "core",
    ]
    assert not (project.root / "opencode.json").exists()

    project.run("agents", "uninstall")
    assert tree(project) == before


def test_a_teammate_uninstalls_from_their_own_clone(project):
    project.commit("Set up agents", THEIR_FILES)
    project.run("agents", "install", *NAMES)
    project.commit("Connect oak")
    theirs = project.clone("theirs")
    theirs.run("agents", "uninstall")

    assert not any(b"oak" in data for data in tree(theirs).values() if data)
    assert theirs.read(".codex/config.toml") == THEIR_FILES[".codex/config.toml"] + "\n"
    for path in (".claude/settings.json", ".mcp.json", ".vscode/mcp.json", "opencode.jsonc"):
        assert theirs.read(path) == THEIR_FILES[path]


def test_what_was_added_after_installing_survives(project):
    project.run("agents", "install", "claude-code")
    settings = json.loads(project.read(".claude/settings.json"))
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "say done"})
    project.write(".claude/settings.json", json.dumps(settings))
    project.write(".mcp.json", project.read(".mcp.json").replace('"mcp"', '"-C", "shop", "mcp"'))
    project.write(".claude/skills/oakgit/SKILL.md", "Our own words.\n")
    assert project.json("agents", "install", "claude-code")["changes"] == []

    ran = project.run("agents", "uninstall")
    assert commands(json.loads(project.read(".claude/settings.json"))) == ["say done"]
    assert project.read(".claude/skills/oakgit/SKILL.md") == "Our own words.\n"
    assert "The server in .mcp.json stays" in ran.out


def test_an_old_skill_and_a_missing_hook_are_renewed(project):
    project.run("agents", "install", "cursor")
    current = tree(project)
    skill = ".agents/skills/oakgit/SKILL.md"
    project.write(skill, project.read(skill).replace("## Resolve", "## Close"))
    project.write(
        ".cursor/hooks.json", jsonc.remove(project.read(".cursor/hooks.json"), ("hooks", "sessionEnd"))
    )

    status = project.json("agents", "status", "cursor")["results"][0]
    assert (status["server"], status["hooks"], status["skill"]) == ("installed", "outdated", "outdated")
    project.run("agents", "install", "cursor")
    assert tree(project) == current


def test_a_shared_file_stays_until_its_last_agent_goes(project):
    project.run("agents", "install", "claude-code", "copilot", "gemini")
    project.run("agents", "uninstall", "copilot")
    assert [each["agent"] for each in project.json("agents", "status")["results"] if each["installed"]] == [
        "claude-code",
        "gemini",
    ]
    project.run("agents", "uninstall", "claude-code", "gemini")
    assert list(tree(project)) == ["README.md"]


def test_with_no_name_it_finds_the_agents_in_use(project, own_home):
    assert "Found no coding agent" in project.run("agents", "install", code=1).err
    project.write("CLAUDE.md", "Be brief.\n")
    (own_home / ".codex").mkdir()
    assert project.json("agents", "install")["agents"] == ["claude-code", "codex"]
    assert list((own_home / ".codex").iterdir()) == []
    assert "Choose from claude-code" in project.run("agents", "install", "emacs", code=2).err


def test_a_dry_run_changes_nothing_and_shows_no_secret(project):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    project.write(".mcp.json", json.dumps({"mcpServers": {"hub": {"env": {"TOKEN": token}}}}))
    before = tree(project)
    ran = project.run("agents", "install", "claude-code", "--dry-run")
    assert "would update .mcp.json" in ran.out and token not in ran.out
    assert tree(project) == before

    project.run("agents", "install", "claude-code")
    assert not any(token in path.read_text() for path in (project.root / ".git/oak").rglob("*.json"))


def test_a_local_install_shows_nothing_to_git(project):
    project.commit("Set up agents", {".claude/settings.json": "{}\n", ".cursor/mcp.json": "{}\n"})
    before = tree(project)
    ran = project.run("agents", "install", *NAMES, "--local")

    assert project.git("status", "--porcelain") == ""
    assert "oak hook claude-code" in project.read(".claude/settings.local.json")
    assert "git tracks .cursor/mcp.json" in ran.out

    project.run("agents", "uninstall")
    assert tree(project) == before
    assert project.read(".git/info/exclude") == ""


@pytest.mark.parametrize(
    ("path", "text", "complaint"),
    [
        (".cursor/hooks.json", '{\n"version": 1\n"hooks": {}}', "line 3"),
        (".cursor/hooks.json", '{"hooks": []}', "Expecting an object"),
        (".cursor/mcp.json", "{}".encode("utf-16"), "not UTF-8"),
        (".codex/config.toml", "model = ", "Invalid value"),
        (".codex/config.toml", "mcp_servers = {}", "[mcp_servers.NAME] tables"),
    ],
)
def test_a_broken_file_stops_the_install_before_anything_is_written(project, path, text, complaint):
    project.write(path, text)
    before = tree(project)
    ran = project.run("agents", "install", "claude-code", "cursor", "codex", code=1)
    assert path in ran.err and complaint in ran.err
    assert path in project.run("agents", "status").out
    project.run("agents", "uninstall")
    assert tree(project) == before


def test_links_are_followed_inside_the_repository_only(project, tmp_path):
    project.write(".agents/skills/other/SKILL.md", "Another skill.\n")
    (project.root / ".claude").mkdir()
    (project.root / ".claude/skills").symlink_to("../.agents/skills")
    project.run("agents", "install", "claude-code", "codex")
    project.run("agents", "uninstall", "codex")
    assert (project.root / ".claude/skills/oakgit/SKILL.md").exists()

    (tmp_path / "elsewhere").mkdir()
    (project.root / ".cursor").symlink_to(tmp_path / "elsewhere")
    assert "outside the repository" in project.run("agents", "install", "cursor", code=1).err
    assert os.listdir(tmp_path / "elsewhere") == []


def test_the_hooks_are_silent_for_a_teammate_without_oak(project, tmp_path):
    project.run("agents", "install", "gemini")
    (command,) = set(commands(json.loads(project.read(".gemini/settings.json"))["hooks"]))
    done = subprocess.run(
        [shutil.which("sh"), "-c", command], env={"PATH": str(tmp_path)}, capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def served_with(project):
    """The arguments of `oak` in a JSON file and in a TOML one."""
    return [
        json.loads(project.read(".mcp.json"))["mcpServers"]["oak"]["args"],
        tomllib.loads(project.read(".codex/config.toml"))["mcp_servers"]["oak"]["args"],
    ]


def test_a_chosen_set_of_tools_stays_until_another_is_chosen(project):
    project.commit("Set up agents", THEIR_FILES)
    before = tree(project)
    project.run("agents", "install", "claude-code", "codex")
    for tools in ("oka", "all", "core"):
        project.run("agents", "install", "claude-code", "codex", "--tools", tools)
        assert project.json("agents", "install", "claude-code", "codex")["changes"] == []
        assert served_with(project) == [["mcp", "--tools", tools]] * 2
    project.run("agents", "uninstall")
    assert tree(project) == before


def test_an_entry_that_names_no_set_gets_the_default_one(project):
    project.write(".mcp.json", '{"mcpServers": {"oak": {"command": "oak", "args": ["mcp"]}}}')
    project.write(".codex/config.toml", '[mcp_servers.oak]\ncommand = "oak"\nargs = ["mcp"]\n')
    assert project.json("agents", "status", "codex")["results"][0]["server"] == "outdated"
    project.run("agents", "install", "claude-code", "codex")
    assert served_with(project) == [["mcp", "--tools", "core"]] * 2


@pytest.mark.parametrize(
    ("agent", "path", "keys", "prefix"),
    [
        ("claude-code", ".claude/settings.json", ("permissions", "allow"), "mcp__oak__"),
        ("gemini", ".gemini/settings.json", ("tools", "allowed"), "mcp_oak_"),
        ("devin", ".devin/config.json", ("permissions", "allow"), "mcp__oak__"),
    ],
)
def test_only_tools_that_read_are_allowed_without_asking(project, agent, path, keys, prefix):
    theirs = json.dumps({keys[0]: {keys[1]: ["theirs"]}})
    project.commit("Allow a tool", {path: theirs})
    assert "before each write" in project.run("agents", "install", agent).out
    allowed = json.loads(project.read(path))[keys[0]][keys[1]]
    assert {"theirs", f"{prefix}oak_search"} <= set(allowed) and f"{prefix}oak_remember" not in allowed

    project.commit("Connect oak")
    teammate = project.clone("teammate")
    teammate.run("agents", "uninstall")
    assert teammate.read(path) == theirs


def test_status_says_which_agents_fail_in_a_subfolder(project):
    def failing(clone):
        return [each["agent"] for each in clone.json("agents", "status")["results"] if each["in_subfolders"]]

    assert failing(project) == []
    project.run("agents", "install", *NAMES)
    project.commit("Connect oak")
    assert failing(project) == ["gemini"]

    teammate = project.clone("teammate")
    assert failing(teammate) == ["claude-code", "gemini"]
    assert "Run `oak agents install claude-code`" in teammate.run("agents", "status").out
    teammate.run("agents", "install", "claude-code")
    assert failing(teammate) == ["gemini"] and teammate.git("status", "--porcelain") == ""


def test_devin_and_cascade_each_get_only_the_files_that_they_read(project):
    def written(agent):
        return {change["path"] for change in project.json("agents", "install", agent)["changes"]}

    assert written("windsurf") == {".windsurf/hooks.json", ".agents/skills/oakgit/SKILL.md"}
    assert project.json("agents", "status", "windsurf")["results"][0]["server"] == "manual"
    assert written("devin") == {".devin/mcp_config.json", ".devin/config.json", ".devin/hooks.v1.json"}
    assert commands(json.loads(project.read(".devin/hooks.v1.json"))["Stop"])[0].startswith("oak hook devin")
