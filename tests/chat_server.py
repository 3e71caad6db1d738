"""An OpenAI-compatible endpoint on loopback whose replies a test scripts."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest


class Asked(NamedTuple):
    body: dict
    authorization: str | None

    @property
    def question(self):
        return self.body["messages"][1]["content"]


class Http(NamedTuple):
    status: int
    text: str = ""
    retry_after: str = ""


class ChatServer(ThreadingHTTPServer):
    """`reply` gets what was asked. It returns an object or text for the model to say, Http, or None to hang up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.asked = []
        self.reply = None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        remaining = iter(replies)
        self.reply = lambda asked: next(remaining)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = Asked(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.headers["Authorization"])
        self.server.asked.append(asked)
        reply = self.server.reply(asked) if self.path == "/v1/chat/completions" else Http(404)
        if reply is None:
            return
        if not isinstance(reply, Http):
            content = reply if isinstance(reply, str) else json.dumps(reply)
            reply = Http(200, json.dumps({"choices": [{"message": {"content": content}}]}))
        self.send_response(reply.status)
        self.send_header("Retry-After", reply.retry_after)
        self.end_headers()
        self.wfile.write(reply.text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running
        running.shutdown()
