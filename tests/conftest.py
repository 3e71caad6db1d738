import copy
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from placewise.client import Client
from placewise.release.home import Home
from placewise.settings import Settings
from placewise_app.embedded import open_standardizer
from placewise_app.serving import start_gateway
from placewise_indexer import build
from placewise_indexer.inputs import Inputs
from placewise_indexer.refresh import refresh
from placewise_indexer.sources.default import read_default_places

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


@pytest.fixture(scope="session")
def refresh_small(tmp_path_factory):
    """`refresh` with the default gazetteer cut down to Belgium and Luxembourg, which builds in a second."""
    records = [record for record in read_default_places() if record.region_code in ("", "BE", "LU")]
    ids = {record.id for record in records}
    aliases = tmp_path_factory.mktemp("aliases") / "aliases.tsv"
    lines = build.SHIPPED_ALIASES.read_text(encoding="utf-8").splitlines(keepends=True)
    aliases.write_text("".join(line for line in lines if line.split("\t")[0] in ids), encoding="utf-8")

    def run(home, inputs=None, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(build, "read_default_places", lambda: copy.deepcopy(records))
            patch.setattr(build, "SHIPPED_ALIASES", aliases)
            return refresh(Home(home), inputs or Inputs(), **options)

    return run


@pytest.fixture(scope="session")
def small_home(refresh_small, tmp_path_factory):
    """Shared: copy it before changing it."""
    path = tmp_path_factory.mktemp("small")
    refresh_small(path)
    return path
