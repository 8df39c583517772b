"""A language model on loopback that follows a script, in each of the four protocols that the agents use."""

import json
import threading
from collections import deque
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

# The tokens that every reply reports.
FRESH, CACHED, WRITTEN = 200, 3000, 20

SUBTASK = "Helper, please look at the cache."
"""A conversation in which the model is asked this is a sub-agent's."""


@dataclass(frozen=True)
class Call:
    """A step that calls a tool. The other kind of step is a string, which ends the turn."""

    tool: str
    arguments: dict | str
    namespace: str | None = None


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, before_reply):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.numbers, self.before_reply = count(1), before_reply
        self.play([])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def play(self, steps, subagent_steps=()):
        self.steps, self.subagent_steps, self.requests = deque(steps), deque(subagent_steps), []

    def step_for(self, request):
        conversation = request.get("messages") or request.get("contents") or request["input"]
        # Agents also ask for titles and the like, and then offer no tools.
        if not request.get("tools") and "additional_tools" not in {item.get("type") for item in conversation}:
            return "Side answer"
        asked = [i for i in conversation if i.get("role") == "user" or i.get("type") == "agent_message"]
        steps = self.subagent_steps if SUBTASK in json.dumps(asked) else self.steps
        self.requests.append(request)
        return steps.popleft() if steps else "The script has ended."


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        endpoint = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        if endpoint not in _PROTOCOLS:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        step, number = self.server.step_for(request), next(self.server.numbers)
        self.server.before_reply()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in _PROTOCOLS[endpoint](step, number, request.get("model")):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if endpoint == "completions":
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


def _anthropic(step, number, model):
    usage = {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": WRITTEN}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "content": []}
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.tool, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _openai_responses(step, number, model):
    if not isinstance(step, Call):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "input": step.arguments}
    else:
        item = {"type": "function_call", "namespace": step.namespace, "arguments": json.dumps(step.arguments)}
    if isinstance(step, Call):
        item |= {"call_id": f"call_{number}", "name": step.tool}
    usage = {
        "input_tokens": FRESH + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": WRITTEN,
        "total_tokens": FRESH + CACHED + WRITTEN,
    }
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def _openai_chat(step, number, model):
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, reason = {"content": step}, "stop"
    usage = {
        "prompt_tokens": FRESH + CACHED,
        "prompt_tokens_details": {"cached_tokens": CACHED},
        "completion_tokens": WRITTEN,
        "total_tokens": FRESH + CACHED + WRITTEN,
    }
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 0, "model": model}
    yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


def _google(step, number, model):
    is_call = isinstance(step, Call)
    part = {"functionCall": {"name": step.tool, "args": step.arguments}} if is_call else {"text": step}
    yield {
        "responseId": f"reply_{number}",
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": FRESH + CACHED,
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": WRITTEN,
            "totalTokenCount": FRESH + CACHED + WRITTEN,
        },
    }


_PROTOCOLS = {
    "messages": _anthropic,
    "responses": _openai_responses,
    "completions": _openai_chat,
    "streamGenerateContent": _google,
}
