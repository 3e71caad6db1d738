import json

import pytest

from placewise.settings import Settings
from placewise_app.embedded import open_admin, open_standardizer


@pytest.fixture
def admin(own_home):
    with open_admin(Settings(home=own_home)) as admin:
        yield admin


@pytest.fixture
def resolve(own_home):
    """What a gateway that starts now would filter on."""
    return lambda query: open_standardizer(Settings(home=own_home)).standardize(query).filter_ids


@pytest.fixture
def source_without(small_source, tmp_path):
    """Writes the small source, always to the same file, without the cities that `dropped` picks."""

    def write(dropped):
        rows = [json.loads(line) for line in small_source.read_bytes().splitlines()]
        path = tmp_path / "source.jsonl"
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows if row["type"] != "city" or not dropped(row)))
        return str(path)

    return write
