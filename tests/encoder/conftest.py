import json

import pytest
import torch
from rich.progress import Progress
from typer.testing import CliRunner

from placewise.inference import shipped_model
from placewise.release.home import Home
from placewise.release.place_table import PlaceTable
from placewise_app.cli import app
from placewise_indexer.build import build_release
from placewise_indexer.inputs import Inputs
from placewise_trainer.encoder.corpus import Corpus, compile_corpus
from placewise_trainer.holdout import Holdout
from tests.encoder.tiny_gazetteer import tiny_tables
from tests.encoder.tiny_qwen3 import save_tiny_qwen3


@pytest.fixture(autouse=True)
def one_thread():
    """Networks this small run slower on more."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def tables():
    return tiny_tables()


@pytest.fixture(scope="session")
def places(tables):
    return PlaceTable(tables)


@pytest.fixture(scope="session")
def holdout(tables):
    return Holdout(tables)


@pytest.fixture(scope="session")
def corpus(holdout):
    return Corpus(compile_corpus(holdout))


@pytest.fixture(scope="session")
def qwen3(tmp_path_factory):
    return str(save_tiny_qwen3(tmp_path_factory.mktemp("qwen3")))


@pytest.fixture(scope="session")
def home_with(tables, tmp_path_factory):
    """A home that serves the tiny gazetteer with a folder's models."""

    def build(models):
        home, (encoder, ranker) = Home(tmp_path_factory.mktemp("home")), Inputs(models=models).encoder_and_ranker()
        home.switch(build_release(home.releases, tables, encoder, {ranker.name: ranker}, Progress(disable=True)))
        return home

    return build


@pytest.fixture(scope="session")
def tiny_home(home_with):
    return home_with(shipped_model("encoder")).path


@pytest.fixture
def command(tiny_home):
    """The real command in this process, which has torch loaded already. Returns its last line, parsed if JSON."""

    def run(*arguments, home=tiny_home):
        result = CliRunner().invoke(app, [*map(str, arguments), "--home", str(home)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout.splitlines()[-1]) if result.stdout.endswith("}\n") else result.stdout

    return run


@pytest.fixture
def recipe_file(tmp_path):
    def write(name="recipe", **settings):
        path = tmp_path / f"{name}.toml"
        path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
        return path

    return write
