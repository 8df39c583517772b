"""The five agents: how each finds the scripted model, how it is started, and what its tools are called.

`unattended` starts an agent with every permission. Without it the agent has its defaults, and nobody to ask.
"""

import json

from scripted_model import SUBTASK, Call

KEY = "not-a-key"


class Program:
    def __init__(self, root):
        self.root = root

    def files(self, url):
        """Settings in the home folder, by path."""
        return {}


class ClaudeCode(Program):
    name, binary = "claude-code", "claude"

    def variables(self, url):
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def files(self, url):
        return {".claude.json": json.dumps({"projects": {str(self.root): {"hasTrustDialogAccepted": True}}})}

    def arguments(self, prompt, *, resume, unattended):
        allowed = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash", "mcp__oak"]
        return [
            "-p",
            prompt,
            *["--continue"] * resume,
            *(allowed if unattended else ["--permission-mode", "default"]),
        ]

    def read(self, path):
        return Call("Read", {"file_path": f"{self.root}/{path}"})

    def edit(self, path, old, new):
        return Call("Edit", {"file_path": f"{self.root}/{path}", "old_string": old, "new_string": new})

    def shell(self, command):
        return Call("Bash", {"command": command})

    def oak(self, tool, **arguments):
        return Call(f"mcp__oak__{tool}", arguments)

    def delegate(self):
        task = {"description": "Look", "prompt": SUBTASK, "subagent_type": "general-purpose"}
        return [Call("Agent", task | {"run_in_background": False})]


class Codex(Program):
    name = binary = "codex"

    def variables(self, url):
        return {"SCRIPTED_KEY": KEY}

    def files(self, url):
        settings = [
            'model_provider = "scripted"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            f'model_providers.scripted = {{name = "ours", base_url = "{url}/v1", env_key = "SCRIPTED_KEY"}}',
            f'projects."{self.root}".trust_level = "trusted"',
        ]
        return {".codex/config.toml": "\n".join(settings)}

    def arguments(self, prompt, *, resume, unattended):
        # The first flag stands in for trusting oak's hooks in /hooks, which takes a terminal.
        sandbox = ["--sandbox", "workspace-write", "--add-dir", f"{self.root}/.git"] if unattended else []
        return ["exec", "--dangerously-bypass-hook-trust", *sandbox, *["resume", "--last"] * resume, prompt]

    def read(self, path):
        return self.shell(f"cat {self.root}/{path}")

    def edit(self, path, old, new):
        patch = ["*** Begin Patch", f"*** Update File: {path}", "@@", f"-{old}", f"+{new}", "*** End Patch"]
        return self._script("apply_patch", "\n".join(patch))

    def shell(self, command):
        return self._script("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def oak(self, tool, **arguments):
        return self._script(f"mcp__oak__{tool}", arguments)

    def delegate(self):
        task = {"task_name": "look", "message": SUBTASK, "fork_turns": "none"}
        return [
            Call("spawn_agent", task, "collaboration"),
            Call("wait_agent", {"timeout_ms": 120_000}, "collaboration"),
        ]

    def _script(self, tool, arguments):
        """Codex offers its default model one tool, which runs JavaScript that calls the others."""
        return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")


class Gemini(Program):
    name = binary = "gemini"

    def variables(self, url):
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY, "GEMINI_CLI_NO_RELAUNCH": "true"}

    def files(self, url):
        settings = {
            "model": {"name": "gemini-2.5-pro"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        return {
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/trustedFolders.json": json.dumps({str(self.root): "TRUST_FOLDER"}),
        }

    def arguments(self, prompt, *, resume, unattended):
        return ["-p", prompt, *["--resume", "latest"] * resume, *["--yolo"] * unattended]

    def read(self, path):
        return Call("read_file", {"file_path": f"{self.root}/{path}"})

    def edit(self, path, old, new):
        change = {"instruction": "Edit", "old_string": old, "new_string": new}
        return Call("replace", {"file_path": f"{self.root}/{path}"} | change)

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def oak(self, tool, **arguments):
        return Call(f"mcp_oak_{tool}", arguments)


class OpenCode(Program):
    name = binary = "opencode"

    def variables(self, url):
        switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches} | {"npm_config_offline": "true"}

    def files(self, url):
        provider = {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": KEY}}}
        settings = {"model": "anthropic/claude-sonnet-4-5", "share": "disabled", "provider": provider}
        return {".config/opencode/opencode.json": json.dumps(settings)}

    def arguments(self, prompt, *, resume, unattended):
        return [
            "run",
            *["--continue"] * resume,
            *prompt.split(),
        ]  # it would put quotes round a single argument

    def read(self, path):
        return Call("read", {"filePath": f"{self.root}/{path}"})

    def edit(self, path, old, new):
        return Call("edit", {"filePath": f"{self.root}/{path}", "oldString": old, "newString": new})

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run"})

    def oak(self, tool, **arguments):
        return Call(f"oak_{tool}", arguments)


class Copilot(Program):
    name = binary = "copilot"

    def variables(self, url):
        return {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def files(self, url):
        return {".copilot/config.json": json.dumps({"trustedFolders": [str(self.root)]})}

    def arguments(self, prompt, *, resume, unattended):
        return ["-p", prompt, *["--continue"] * resume, *["--allow-all-tools"] * unattended]

    def read(self, path):
        return Call("view", {"path": f"{self.root}/{path}"})

    def edit(self, path, old, new):
        return Call("edit", {"path": f"{self.root}/{path}", "old_str": old, "new_str": new})

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run"})

    def oak(self, tool, **arguments):
        return Call(f"oak-{tool}", arguments)


PROGRAMS = [ClaudeCode, Codex, Gemini, OpenCode, Copilot]
