import json
import shutil
from math import log

import pytest
import torch

from placewise.inference import shipped_model
from placewise.standardize.standardizer import Standardizer
from placewise_indexer.inputs import Inputs
from placewise_trainer.ranker.fit import listwise_loss


def test_listwise_loss_by_hand():
    """Odds 6 and 3 beside none's 1, the second right; then odds 1 with none right."""
    logits, owners = torch.tensor([log(6), log(3), 0.0]), torch.tensor([0, 0, 1])
    right = torch.tensor([False, True, False])
    assert listwise_loss(logits, owners, right, torch.zeros(3), 2).item() == pytest.approx(-(log(0.3) + log(0.5)) / 2)
    boosts = torch.tensor([0.0, log(4), 9.0])
    assert listwise_loss(logits, owners, right, boosts, 2).item() == pytest.approx(-(log(0.6) + log(0.5)) / 2)


def test_a_ranker_trained_from_nothing_is_served(placewise, small_home, refresh_small, tmp_path):
    models = shutil.copytree(shipped_model("encoder"), tmp_path / "models")
    (models / "ranker.json").unlink()
    (tmp_path / "recipe.toml").write_text("phrases = 2500\nepochs = 12\nhidden = [32]\n")
    result = placewise("train", "ranker", models, "--recipe", tmp_path / "recipe.toml", home=small_home)
    assert json.loads(result.stdout)["top_1"] > 0.75
    standardizer = Standardizer.open(refresh_small(tmp_path / "home", Inputs(models=models)))
    assert standardizer.standardize("Antwerpn, Belgium").matches[0].place.id == "geonames:2803138"
