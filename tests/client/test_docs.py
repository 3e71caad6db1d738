"""The Python examples of docs/client.md, as they stand but for the server's address."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/client.md"
BLOCKS = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
(TESTS,) = [block for block in BLOCKS if "pytest" in block]


@pytest.mark.parametrize("block", [block for block in BLOCKS if block != TESTS], ids=range(1, len(BLOCKS)))
def test_an_example_prints_what_its_comments_say(block, address, capsys):
    exec(block.replace("127.0.0.1:50051", address), {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", block)


def test_the_fixture_works_and_leaves_the_users_own_state_alone(tmp_path, monkeypatch):
    (tmp_path / "test_mine.py").write_text(TESTS, encoding="utf-8")
    own = tmp_path / "own"
    for name, value in {"HOME": own / "home", "STORAGE": own / "storage", "TLS_CERT": own / "missing.pem"}.items():
        monkeypatch.setenv(f"PLACEWISE_{name}", str(value))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    command = [sys.executable, "-m", "pytest", f"--basetemp={tmp_path / 'temp'}"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in ran.stdout, ran.stdout
    assert not own.exists()
