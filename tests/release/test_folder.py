import json
import shutil

import pytest

from placewise.errors import ReleaseError
from placewise.release.home import Home
from placewise.standardize.features import FEATURES
from placewise.standardize.ranker import Ranker
from placewise.standardize.standardizer import Standardizer


@pytest.fixture
def release(small_home, tmp_path):
    return shutil.copytree(Home(small_home).current(), tmp_path / "release")


def edit_json(path, change):
    fields = json.loads(path.read_text())
    change(fields)
    path.write_text(json.dumps(fields))


def test_a_release_answers_wherever_it_is_copied(release):
    assert Standardizer.open(release).standardize("Antwerpn").filter_ids == ["geonames:2803138"]


@pytest.mark.parametrize("name", ["manifest.json", "encoder.onnx", "ranker.json", "vector.code.npy", "words.tsv"])
@pytest.mark.parametrize("damage", ["missing", "cut", "flipped"])
def test_damage_is_refused_with_the_remedy(release, name, damage):
    path, content = release / name, (release / name).read_bytes()
    path.unlink()
    if damage != "missing":
        path.write_bytes(content[:-9] if damage == "cut" else content[:-9] + bytes([content[-9] ^ 1]) + content[-8:])
    with pytest.raises(ReleaseError, match="placewise index refresh"):
        Standardizer.open(release)


@pytest.mark.parametrize("version", ["format_version", "folding_version"])
def test_a_newer_release_asks_for_an_upgrade(release, version):
    edit_json(release / "manifest.json", lambda fields: fields.update({version: fields[version] + 1}))
    with pytest.raises(ReleaseError, match="Upgrade"):
        Standardizer.open(release)


def test_a_ranker_that_predates_a_feature_ignores_it(release):
    whole = Ranker.load(release / "ranker.json").layers[0][0]
    edit_json(release / "ranker.json", lambda fields: (fields["features"].pop(0), fields["layers"][0][0].pop(0)))
    older = Ranker.load(release / "ranker.json").layers[0][0]
    assert len(older) == len(FEATURES)
    assert not older[0].any()
    assert (older[1:] == whole[1:]).all()
