"""Text that both the adapters and the transcript readers must put in the same form."""

import re


def without_hook_context(prompt: str) -> str:
    """What the user typed, without the text of hooks that Gemini CLI puts before and after it."""
    return re.sub(r"(?s)<hook_context>.*?</hook_context>", "", prompt).strip()


def exit_failure(code: object, output: object) -> str | None:
    """The error of a shell command with this exit code, in the form that Claude Code gives it."""
    return f"Exit code {code}\n{output or ''}".strip() if type(code) is int and code else None
