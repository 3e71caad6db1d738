from itertools import count, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from placewise.errors import PlacewiseError
from placewise.release.alias_table import AliasTable
from placewise.text import fold
from placewise_trainer.encoder.instances import InstanceGenerator
from placewise_trainer.encoder.recipe import EncoderRecipe
from placewise_trainer.grams import NearDuplicates, gram_counts, jaccard
from placewise_trainer.holdout import Holdout, Split, drawn_split, split_forms


def plain_jaccard(*texts):
    first, second = ({f"^{text}$"[at : at + n] for n in (3, 4, 5) for at in range(len(text) + 3 - n)} for text in texts)
    return len(first & second) / len(first | second)


def test_jaccard_by_hand():
    """Of 9 and 12 grams, ^ro ^rom ^roma rom roma oma are shared."""
    assert jaccard(gram_counts(["roma", "roman"]), np.array([0]), np.array([1])) == pytest.approx([6 / 15])


@given(st.text("abcж", min_size=8, max_size=30), st.sets(st.text("abж", max_size=3), min_size=2, max_size=8))
def test_the_near_duplicate_search_misses_nothing(stem, endings):
    texts = [stem + ending for ending in sorted(endings)]
    expected = {
        pair for pair in permutations(range(len(texts)), 2) if plain_jaccard(*(texts[at] for at in pair)) >= 0.8
    }
    assert set(zip(*NearDuplicates(texts, 0.8).pairs(np.arange(len(texts))), strict=True)) == expected


def test_a_chain_of_near_duplicates_stays_in_one_split():
    chains = ([f"{at}saintjeandelaruellemairie{ending}" for ending in ("", "sur", "surloi")] for at in count())
    lots = [Split.TEST, Split.TRAINING, Split.TRAINING]
    chain = next(forms for forms in chains if [*map(drawn_split, forms)] == lots)
    assert plain_jaccard(chain[0], chain[2]) < 0.8 <= plain_jaccard(chain[0], chain[1])
    assert split_forms([*chain, "orleans"], ()) == dict.fromkeys(chain, Split.TEST)
    assert split_forms(chain, vouched_for={chain[2]}) == {}


def test_held_out_forms_leave_the_alias_table_the_documents_and_training(tables, holdout, corpus):
    held = {fold(case.text) for split in (Split.DEVELOPMENT, Split.TEST) for case in holdout.cases(split)}
    assert len(held) > 30
    assert all(AliasTable(tables).entries(form) for form in held)
    assert not any(AliasTable(corpus.arrays).entries(form) for form in held)
    assert held.isdisjoint(fold(alias.text) for own in holdout.aliases() for alias in own)
    for family in ("compact", "transformer"):
        batch = InstanceGenerator(corpus, EncoderRecipe(family, batch_size=8000)).batch(0)
        assert held.isdisjoint([*map(fold, batch.texts), *(corpus.keys[key] for key in batch.names.flat)])


def test_the_ranker_sees_the_development_split_and_not_the_test_split(holdout):
    seen = {alias.text for own in holdout.aliases(Split.DEVELOPMENT) for alias in own}
    assert {case.text in seen for case in holdout.cases(Split.DEVELOPMENT)} == {True}
    assert {case.text in seen for case in holdout.cases(Split.TEST)} == {False}


def test_regions_keep_the_whole_gazetteers_splits(tables, holdout, places):
    expected = [case for case in holdout.cases(Split.TEST) if places.region_codes[case.place] == "CR"]
    assert Holdout(tables, ["cr"]).cases(Split.TEST) == expected != []
    with pytest.raises(PlacewiseError, match="no country with the code XX"):
        Holdout(tables, ["XX"])
