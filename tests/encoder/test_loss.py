from dataclasses import replace
from math import e, log

import pytest
import torch

from placewise_trainer.encoder.family import start_family
from placewise_trainer.encoder.instances import InstanceGenerator
from placewise_trainer.encoder.loss import matryoshka_loss, multiple_negatives_loss
from placewise_trainer.encoder.objective import backward, chunk_batch
from placewise_trainer.encoder.recipe import EncoderRecipe

NOTHING_MASKED = torch.zeros(2, 0, dtype=torch.long)


def test_equation_9_by_hand():
    """Cosines of 1, 0.5 (the better of two names) and 0, at a temperature of 0.5."""
    query = torch.tensor([[1.0, 0]])
    documents = torch.tensor([[[1.0, 0], [0, 1]], [[-1, 0], [0.5, 0.866]], [[0, 1], [0, 1]]])

    def loss(masked, offsets=None):
        return multiple_negatives_loss(query, documents, masked, 0.5, offsets).item()

    assert loss(NOTHING_MASKED) == pytest.approx(-log(e**2 / (e**2 + e + 1)))
    assert loss(torch.tensor([[0], [1]])) == pytest.approx(-log(e**2 / (e**2 + 1)))
    assert loss(NOTHING_MASKED, torch.tensor([0.0, 1, 2])) == pytest.approx(log(3))


def test_the_matryoshka_objective_truncates_then_normalizes():
    vectors = torch.tensor([[3.0, 4, 12]])
    assert matryoshka_loss(lambda unit: unit[0, 0], vectors, [2]).item() == pytest.approx(3 / 5)
    assert matryoshka_loss(lambda unit: unit[0, 0], vectors, [2, 3]).item() == pytest.approx((3 / 5 + 3 / 13) / 2)


def gradients(family, batch, recipe):
    family.network.zero_grad()
    loss = backward(family.network, batch, recipe, step=0)
    return loss, [weight.grad.clone() for weight in family.network.parameters()]


@pytest.mark.parametrize("name", ["compact", "transformer"])
def test_the_cached_loss_has_the_plain_loss_gradients(corpus, qwen3, name):
    recipe = EncoderRecipe(name, backbone=qwen3, width=16, batch_size=12, bfloat16=False, matryoshka=(16, 64))
    family, batch = start_family(corpus, recipe), InstanceGenerator(corpus, recipe).batch(0)
    cached, small = replace(recipe, cache_chunk=5), chunk_batch(batch, family, 5)

    family.network.eval()  # without dropout, even how the batch is cut makes no difference
    plain = gradients(family, chunk_batch(batch, family, 0), recipe)
    assert all(gradient.any() for gradient in plain[1])
    torch.testing.assert_close(gradients(family, small, cached), plain, rtol=1e-3, atol=1e-4)

    family.network.train()
    torch.testing.assert_close(gradients(family, small, cached), gradients(family, small, recipe), rtol=1e-3, atol=1e-4)
