"""`oak ui` as a process of its own, and plain requests to it."""

import http.client
import json
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit


@dataclass
class Server:
    link: str

    @property
    def origin(self):
        return self.link.partition("/?")[0]

    def ask(self, path, form=None, **headers):
        """One request with only the headers given. The reply has its body as `text`."""
        with closing(http.client.HTTPConnection(urlsplit(self.link).netloc, timeout=60)) as connection:
            body = None if form is None else urlencode(form, doseq=True)
            connection.request("GET" if form is None else "POST", path, body, headers)
            reply = connection.getresponse()
            reply.text = reply.read().decode()
            return reply

    @property
    def cookie(self):
        return self.ask(self.link.removeprefix(self.origin)).headers["Set-Cookie"].partition(";")[0]

    def get(self, path):
        return self.ask(path, Cookie=self.cookie)

    def post(self, path, **form):
        return self.ask(path, form, Cookie=self.cookie, Origin=self.origin)


@contextmanager
def serving(project, opening="--no-open"):
    command = [sys.executable, "-m", "oakgit", "ui", "--port", "0", opening, "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=project.root, **pipes) as process:
        try:
            yield Server(json.loads(process.stdout.readline())["url"])
        finally:
            process.terminate()
        complaints = process.stderr.read()
        assert "Traceback" not in complaints, complaints
