"""Putting agents' messages and errors in one form, for the adapters and the transcript readers."""

import re


def without_hook_context(prompt: str) -> str:
    """What the user typed, without the text of hooks that Gemini CLI puts before and after it."""
    return re.sub(r"(?s)<hook_context>.*?</hook_context>", "", prompt).strip()


def exit_failure(code: object, output: object) -> str | None:
    """The error of a shell command with this exit code, in the form that Claude Code gives it."""
    return f"Exit code {code}\n{output or ''}".strip() if type(code) is int and code else None


def message_text(content: object) -> str:
    """The text of a message, which is one string or a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str)).strip()
