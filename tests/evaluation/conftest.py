import json

import pytest
from rich.progress import Progress

from placewise_trainer.chat import ChatModel
from placewise_trainer.evaluation.judge import Judge
from tests.chat_server import server  # noqa: F401


@pytest.fixture
def open_judge(server, tmp_path):  # noqa: F811
    def opened(name="judge", temperature=0.0):
        return Judge(ChatModel(name, server.url, None, temperature, 0), tmp_path / "cache", 2, Progress(disable=True))

    return opened


@pytest.fixture
def json_lines(tmp_path):
    def write(*records):
        path = tmp_path / "input.jsonl"
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return path

    return write
