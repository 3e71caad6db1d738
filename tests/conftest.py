import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings
from rich.progress import Progress

from placewise.client import Client
from placewise.release.home import Home
from placewise.settings import Settings
from placewise_app.embedded import open_standardizer
from placewise_gateway.server import Gateway
from placewise_indexer.build import build_from
from placewise_indexer.inputs import Inputs
from tests.small_source import write_small_source

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def _shared(tmp_path_factory):
    """A folder that all of a run's processes see."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if os.environ.get("PYTEST_XDIST_WORKER") else own


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """Holds the default release, built by a real first run. Set TEST_HOME to keep it between runs."""
    path = Path(os.environ.get("TEST_HOME") or _shared(tmp_path_factory) / "default-home")
    open_standardizer(Settings(home=path))
    return path


@pytest.fixture(scope="session")
def standardizer(home):
    return open_standardizer(Settings(home=home))


@pytest.fixture(scope="session")
def address(home):
    gateway = Gateway(Settings(home=home, host="127.0.0.1", port=0))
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


@pytest.fixture(scope="session")
def small_source(tmp_path_factory):
    return write_small_source(tmp_path_factory.mktemp("source") / "places.jsonl")


@pytest.fixture(scope="session")
def refresh_small(small_source):
    """Builds Belgium and Luxembourg in this process, which takes a second, and points the home at them."""

    def run(home, inputs=None, reset=False):
        home, inputs = Home(home), (inputs or Inputs())._replace(sources=[str(small_source)])
        inputs = inputs.or_kept_in(home.current()) if home.current() and not reset else inputs
        home.switch(build_from(inputs, home.releases, home.current(), Settings(), Progress(disable=True)).folder)
        return home.current()

    return run


@pytest.fixture(scope="session")
def small_home(refresh_small, tmp_path_factory):
    """Shared: `own_home` is a copy to change."""
    path = tmp_path_factory.mktemp("small")
    refresh_small(path)
    return path


@pytest.fixture
def own_home(small_home, tmp_path):
    return shutil.copytree(small_home, tmp_path / "home")
