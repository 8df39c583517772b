"""The optional language model, against an endpoint on this machine."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from oakgit.errors import OakError
from oakgit.llm import LanguageModel

NOTE = "The CSV export crashes on empty result sets, because the header comes from row 1."
TITLE = "Stop the CSV export crashing on empty results"


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        status, reply = self.server.replies.pop(0)
        data = (
            reply
            if isinstance(reply, bytes)
            else json.dumps({"choices": [{"message": {"content": reply}}]}).encode()
        )
        self.send_response(200 if status == "trickle" else status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        for _ in range(20 if status == "trickle" else 0):
            self.wfile.write(b" ")
            time.sleep(0.05)
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def endpoint(project):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
    server.requests, server.replies, server.notes = [], [], []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    project.git("config", "oak.llm.url", f"http://127.0.0.1:{server.server_port}/v1")
    server.model = lambda: LanguageModel.configured(project.store.repo, server.notes.append)
    yield server
    server.shutdown()
    server.server_close()


def test_there_is_no_model_until_the_user_names_one(project):
    assert LanguageModel.configured(project.store.repo) is None
    project.git("config", "oak.llm.url", "localhost:11434")
    with pytest.raises(OakError, match="http or https"):
        LanguageModel.configured(project.store.repo)


def test_the_model_gets_masked_text_and_its_answer_is_tidied(project, endpoint, monkeypatch):
    project.git("config", "oak.llm.model", "tiny")
    monkeypatch.setenv("OAK_LLM_KEY", "local-key")
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    endpoint.replies += [(200, f'<think>hm</think>\n**Title:** "{TITLE}"'), (200, "Bug fix.")]
    assert endpoint.model().write("Give this a title.", f"{NOTE} Seen with {secret}.") == TITLE
    assert endpoint.model().choose("Classify this.", NOTE, ["gotcha", "bug_fix"]) == "bug_fix"
    path, authorization, body = endpoint.requests[0]
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", "Bearer local-key", "tiny")
    assert secret not in json.dumps(body) and NOTE in json.dumps(body)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Bananas are yellow and grow on trees",
        "export export export export export",
        "Sure! The CSV export crashes",
        "CSV export crashes on row 42",
        "CSV export crashes, see evil.example/x",
        "The CSV export crashes on empty result sets",
        TITLE * 3,
    ],
)
def test_nonsense_is_no_answer(endpoint, reply):
    endpoint.replies += [(200, reply), (200, reply)]
    assert endpoint.model().write("Give this a title.", NOTE) is None
    assert endpoint.model().choose("Classify this.", NOTE, ["gotcha", "bug_fix"]) is None


@pytest.mark.parametrize(
    "reply", [(429, TITLE), (500, TITLE), (307, TITLE), (200, b"<html>"), ("trickle", TITLE)]
)
def test_after_one_failure_the_run_goes_on_without_the_model(project, endpoint, reply):
    if reply[0] == "trickle":
        project.git("config", "oak.llm.timeout", "0.2")
    endpoint.replies += [reply, (200, TITLE)]
    model = endpoint.model()
    assert [model.write("Give this a title.", NOTE) for _ in range(2)] == [None, None]
    assert len(endpoint.requests) <= 1 == len(endpoint.notes)


def test_an_endpoint_that_refuses_sampling_settings_is_asked_without_them(endpoint):
    endpoint.replies += [(400, b"{}"), (200, TITLE)]
    assert endpoint.model().write("Give this a title.", NOTE) == TITLE
    assert set(endpoint.requests[1][2]) == {"model", "messages"}


@pytest.mark.parametrize(
    ("status", "title"), [(200, TITLE), (429, "Fix: CSV export crashes on empty results")]
)
def test_the_model_words_a_backlog_draft_when_it_can(project, endpoint, status, title):
    for session in ("one", "two"):
        project.oak.remember("CSV export crashes on empty results", type="gotcha", session=session)
    endpoint.replies.append((status, TITLE))
    assert [item["title"] for item in project.json("consolidate")["drafted"]] == [title]


def cut_off(content):
    return 200, json.dumps(
        {"choices": [{"message": {"content": content}, "finish_reason": "length"}]}
    ).encode()


@pytest.mark.parametrize("thinking", [None, "<think>The note is about"])
def test_a_model_that_thinks_past_the_cap_is_asked_without_one(endpoint, thinking):
    endpoint.replies += [cut_off(thinking), (200, TITLE), (200, "gotcha"), cut_off(thinking)]
    model = endpoint.model()
    assert model.write("Give this a title.", NOTE) == TITLE
    assert model.choose("Classify this.", NOTE, ["gotcha", "bug_fix"]) == "gotcha"
    assert ["max_tokens" in body for _, _, body in endpoint.requests] == [True, False, False]

    assert model.write("Give this a title.", NOTE) is None
    assert "ran out of tokens" in endpoint.notes[0]


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/chat/completions"])
def test_a_query_string_stays_at_the_end_of_the_address(project, endpoint, path):
    project.git("config", "oak.llm.url", f"http://127.0.0.1:{endpoint.server_port}{path}?api-version=2")
    endpoint.replies.append((200, TITLE))
    assert endpoint.model().write("Give this a title.", NOTE) == TITLE
    assert endpoint.requests[0][0] == "/v1/chat/completions?api-version=2"
