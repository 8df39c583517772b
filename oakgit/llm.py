"""An optional language model, behind any OpenAI-compatible endpoint.

Every method returns None when the model is slow, busy or gives an unusable reply, so that each caller keeps
the result that it worked out without one.
"""

import json
import os
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from oakgit import redaction
from oakgit.errors import OakError
from oakgit.git.repo import Repo

MAX_PROMPT_CHARACTERS = 6000
MAX_REPLY_BYTES = 1 << 20
MIN_GROUNDED_SHARE = 0.6

_PREAMBLE = re.compile(r"(sure|certainly|sorry|here is|here's|as an ai|i am|i'm|i can|i will|i'll)\b", re.I)


@dataclass
class LanguageModel:
    """One run's connection to the model. After a failure it stops asking, so a run waits only once."""

    url: str
    name: str
    key: str | None = field(default=None, repr=False)
    seconds: float = 20
    note: Callable[[str], None] = lambda text: None
    failed: bool = False
    uncapped: bool = False
    """Set once the model has refused a cap on its reply, or used it all up on reasoning."""

    @classmethod
    def configured(cls, repo: Repo, note: Callable[[str], None] = lambda text: None) -> Self | None:
        """The user's own model, if they have named one. No tracked file can."""

        def setting(name: str) -> str | None:
            return os.environ.get(f"OAK_LLM_{name.upper()}") or repo.personal(f"oak.llm.{name}")

        url = setting("url")
        if not url:
            return None
        if not re.match(r"https?://\S+$", url):
            raise OakError("oak.llm.url must be an http or https address, such as http://localhost:11434/v1.")
        seconds = setting("timeout") or str(cls.seconds)
        if not re.fullmatch(r"\d{1,4}(\.\d+)?", seconds) or not float(seconds):
            raise OakError(f"oak.llm.timeout must be a number of seconds, not {seconds!r}.")
        return cls(url, setting("model") or "default", setting("key"), float(seconds), note)

    def write(self, instruction: str, text: str, *, limit: int = 80) -> str | None:
        """One line of at most `limit` characters, which says only what `text` says."""
        reply = self._ask(f"{instruction} Answer with that alone, in under {limit} characters.", text, limit)
        line = " ".join(reply.split())
        line = re.sub(r"^[#*\s]*(title|summary|answer)[*\s]*:", "", line, flags=re.I).strip('#*"“” ')
        if len(line) > limit or not line.isprintable() or _PREAMBLE.match(line) or not _keeps_to(line, text):
            return None
        # Small models often just repeat the text.
        return None if text.lstrip().startswith(line) else redaction.mask(line)[0]

    def choose(self, instruction: str, text: str, options: Sequence[str]) -> str | None:
        """The one of `options` that the model names."""
        reply = self._ask(f"{instruction} Answer with exactly one of: {', '.join(options)}.", text, 40)
        spelled = {re.sub(r"[\W_]", "", option.lower()): option for option in options}
        return spelled.get(re.sub(r"[\W_]", "", reply.lower()))

    def _ask(self, instruction: str, text: str, limit: int) -> str:
        if self.failed:
            return ""
        # Masking comes first, because a secret cut in half is no longer recognised.
        masked = redaction.mask(text)[0][:MAX_PROMPT_CHARACTERS]
        messages = [{"role": "system", "content": instruction}, {"role": "user", "content": masked}]
        outcome: list[str | Exception] = []

        def call() -> None:
            try:
                outcome.append(self._complete(messages, limit))
            except Exception as error:  # an endpoint may fail in any way
                outcome.append(error)

        # A socket's timeout restarts with each byte, so only a thread bounds a reply that trickles.
        thread = threading.Thread(target=call, daemon=True)
        thread.start()
        thread.join(self.seconds)
        reply = outcome[0] if outcome else TimeoutError(f"no reply in {self.seconds:g} seconds")
        if isinstance(reply, Exception):
            self.failed = True
            self.note(f"Going on without the language model: {redaction.mask(str(reply))[0]}")
            return ""
        return reply.rpartition("</think>")[2]

    def _complete(self, messages: list[dict[str, str]], limit: int) -> str:
        """Ask with a cap on the reply's length. A reasoning model is asked again without one."""
        request = {"model": self.name, "messages": messages}
        if not self.uncapped:
            reply = self._post(request | {"temperature": 0, "max_tokens": limit // 2 + 20})
            if reply is not None:
                return reply
            self.uncapped = True
        return self._post(request) or ""

    def _post(self, body: object) -> str | None:
        """The reply's text, or None if the model needs a request with no cap."""
        from urllib import request

        # An opener built by hand follows no redirect, which would carry the key and the text elsewhere.
        opener = request.OpenerDirector()
        if urlsplit(self.url).hostname not in ("localhost", "127.0.0.1", "::1"):
            opener.add_handler(request.ProxyHandler())
        opener.add_handler(request.HTTPHandler())
        opener.add_handler(request.HTTPSHandler())
        headers = {"Content-Type": "application/json"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key.strip()}"
        base = urlsplit(self.url)
        path = base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        url = base._replace(path=path).geturl()
        post = request.Request(url, json.dumps(body).encode(), headers)
        with opener.open(post, timeout=self.seconds) as response:
            if response.status == 400 and not self.uncapped:
                return None
            if response.status != 200:
                raise OakError(f"it answered HTTP {response.status}")
            data = response.read(MAX_REPLY_BYTES)
        try:
            choice = json.loads(data)["choices"][0]
            text = str(choice["message"].get("content") or "")
            cut_off = choice.get("finish_reason") == "length"
        except (ValueError, LookupError, TypeError, AttributeError):
            raise OakError("its reply is not a chat completion") from None
        # A model that is still thinking has written no text yet, or text that is inside <think>.
        if cut_off and (not text.strip() or "<think>" in text):
            if not self.uncapped:
                return None
            raise OakError("it ran out of tokens while thinking")
        return "" if cut_off else text


def _keeps_to(line: str, source: str) -> bool:
    """Whether a line keeps to its source: most of its words, and every number, path and address."""
    known = source.lower()
    words = re.findall(r"[^\W\d_]{3,}", line.lower())
    exact = re.findall(r"[\w:/.@-]*(?:\d|\w[_/.@]\w)[\w/-]*", line.lower())
    return (
        len(set(words)) >= max(2, len(words) / 2)
        and sum(word[:5] in known for word in words) >= MIN_GROUNDED_SHARE * len(words)
        and all(re.search(rf"(?<!\d){re.escape(item)}(?!\d)", known) for item in exact)
    )
