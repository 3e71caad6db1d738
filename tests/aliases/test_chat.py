import json
import socket
from types import SimpleNamespace

import pytest
from pydantic import SecretStr

from placewise.errors import PlacewiseError
from placewise_trainer import chat
from placewise_trainer.aliases.prompts import Verdict
from placewise_trainer.chat import ATTEMPTS, ChatModel, NoReplyError
from tests.chat_server import Http

YES = {"accept": True}


def ask(url, key=None):
    return ChatModel("model", url, key and SecretStr(key)).ask("instructions", "question", Verdict).accept


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(chat, "time", SimpleNamespace(sleep=slept.append))
    return slept


def test_rate_limits_and_outages_are_waited_out(server, waits):
    server.script(Http(429, retry_after="7"), Http(503), None, Http(429, retry_after="86400"), YES)
    assert ask(server.url)
    assert waits[1] == 7
    assert 2 <= waits[2] <= 3 and 4 <= waits[3] <= 6
    assert waits[4] == chat.LONGEST_WAIT_S


@pytest.mark.parametrize(
    "bad",
    ["", "Sure!", '{"accept": tr', {"accept": "perhaps"}, {}, Http(200, "<html>"), Http(200, '{"choices": []}')],
)
def test_a_malformed_reply_is_asked_for_again(server, bad):
    server.script(bad, YES)
    assert ask(server.url)
    assert len(server.asked) == 2


def test_json_is_found_after_reasoning_and_inside_a_fence(server):
    server.script('<think>{"accept": false}?</think>Here:\n```json\n{"accept": true}\n```')
    assert ask(server.url)


def test_attempts_are_bounded(server):
    server.reply = lambda asked: Http(500, "overloaded")
    with pytest.raises(NoReplyError, match="HTTP 500: overloaded"):
        ask(server.url)
    assert len(server.asked) == ATTEMPTS


@pytest.mark.parametrize(
    "refusal",
    [
        Http(400, "filtered"),
        Http(200, json.dumps({"choices": [{"message": {"content": None, "refusal": "filtered"}}]})),
    ],
)
def test_a_refused_question_fails_alone_and_at_once(server, refusal):
    server.script(refusal)
    with pytest.raises(NoReplyError, match="filtered"):
        ask(server.url)


def test_a_refused_key_stops_everything_and_is_not_repeated(server):
    server.reply = lambda asked: Http(401, f"bad key {asked.authorization}\x1b[2J")
    with pytest.raises(PlacewiseError, match=r"401: bad key Bearer \[key\] \[2J") as caught:
        ask(server.url, "secret\r\n")
    assert not isinstance(caught.value, NoReplyError)
    assert [asked.authorization for asked in server.asked] == ["Bearer secret"]


@pytest.mark.parametrize("key", ["top\nsecret", "“secret”"])
def test_a_mispasted_key_is_named_but_not_shown(server, key):
    with pytest.raises(PlacewiseError, match="the API key holds") as caught:
        ask(server.url, key)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("url", ["127.0.0.1:8080", "http://", "http://127.0.0.1:port/v1"])
def test_a_bad_url_is_explained(url):
    with pytest.raises(PlacewiseError, match="must look like"):
        ChatModel("model", url)


def test_a_server_that_is_not_running_stops_everything():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        with pytest.raises(PlacewiseError, match="its server is running"):
            ask(f"http://127.0.0.1:{unlistening.getsockname()[1]}/v1")
