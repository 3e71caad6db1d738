import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from placewise.client import Client
from placewise.settings import Settings
from placewise_app.embedded import open_standardizer, start_gateway

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """Holds the default release, built by a real first run. Set TEST_HOME to keep it between runs."""
    path = Path(os.environ.get("TEST_HOME") or tmp_path_factory.mktemp("home"))
    open_standardizer(Settings(home=path))
    return path


@pytest.fixture(scope="session")
def standardizer(home):
    return open_standardizer(Settings(home=home))


@pytest.fixture(scope="session")
def address(home, standardizer):
    gateway = start_gateway(standardizer, Settings(home=home, host="127.0.0.1", port=0))
    yield gateway.address
    gateway.stop()


@pytest.fixture(scope="session")
def client(address):
    with Client(address) as client:
        yield client


@pytest.fixture(scope="session")
def placewise(home):
    """Runs the real command."""

    def run(*arguments, stdin="", home=home):
        command = [sys.executable, "-m", "placewise_app", *map(str, arguments)]
        environment = {**os.environ, "PLACEWISE_HOME": str(home)}
        return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", env=environment, check=False)

    return run
