import pytest

from placewise.settings import Settings
from placewise.v1.place_service_pb2 import StandardizeRequest
from placewise_app.answering.local import LocalEngine
from placewise_app.answering.pool import Pool
from placewise_app.backfill.run import backfill


@pytest.fixture(scope="session")
def engine_on(home):
    return lambda standardizer: LocalEngine(standardizer, Settings(home=home), StandardizeRequest(refuse_degraded=True))


@pytest.fixture(scope="session")
def fill(engine_on, standardizer):
    """Backfills a file in this process, over itself unless there is an `output`."""

    def run(path, column="location", output=None, engine=None, workers=1):
        with Pool(engine or engine_on(standardizer), workers) as pool:
            return backfill(path, column, output or path, pool, "place")

    return run


@pytest.fixture(scope="session")
def filled(fill, tmp_path_factory):
    """The text of a file after its backfill."""
    folder = tmp_path_factory.mktemp("filled")

    def run(text, suffix=".csv", **options):
        path = folder / f"people{suffix}"
        path.write_bytes(text.encode())
        fill(path, **options)
        return path.read_bytes().decode()

    return run
