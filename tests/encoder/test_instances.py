from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from placewise.encoder.documents import entity_document, shown_aliases
from placewise.release.alias_table import AliasTable
from placewise.text import fold
from placewise_trainer.encoder.instances import InstanceGenerator
from placewise_trainer.encoder.ladder import ladder
from placewise_trainer.encoder.negatives import Negatives, dominance_limit
from placewise_trainer.encoder.positives import Positives, form_probabilities
from placewise_trainer.encoder.recipe import EncoderRecipe

PAPER = EncoderRecipe("transformer", batch_size=512, typo_share=0, lowercase_share=0, same_country_share=0)


def test_equation_4_by_hand(tables, places):
    row = places.row_of("mv")
    aliases = AliasTable(tables).of_place(row)
    fields = (
        "Name: Mountain View, Administrative Division 1: California, Country: United States, "
        "Popularity bucket: 9, Type: City"  # 2 * log10(80,200) is 9.8
    )
    assert entity_document(places, row, shown_aliases(aliases, "none")) == fields
    assert entity_document(places, row, shown_aliases(aliases, "validated")).startswith(
        f"{fields}, Also Known As: mv ca"
    )
    assert "Маунтин" not in entity_document(places, row, shown_aliases(aliases, "validated"))
    assert entity_document(places, row, shown_aliases(aliases, "all")).endswith("; Маунтин-Вью")
    assert entity_document(places, row, [], with_fields=False) == "Name: Mountain View"


def test_equation_6_by_hand(corpus, places):
    recipe = replace(PAPER, name_weight=6, validated_weight=3, alternate_weight=1, prominence_exponent=0.5)
    chances = form_probabilities(corpus, replace(recipe, alias_exponent=0))

    def of(place_id):
        return {corpus.written(at): chances[at] for at in np.flatnonzero(corpus.form_places == places.row_of(place_id))}

    forms = of("mv")
    assert forms["Mountain View"] / forms["mv ca"] == pytest.approx(2)
    assert forms["mv ca"] / forms["Маунтин-Вью"] == pytest.approx(3)
    assert sum(forms.values()) / sum(of("sj-il").values()) == pytest.approx((80_200 / 800) ** 0.5, rel=1e-4)
    positives = Positives(corpus, replace(recipe, alias_exponent=0, batch_size=200_000))
    drawn = np.bincount(positives.draw(np.random.default_rng(0)), minlength=len(chances)) / 200_000
    assert drawn == pytest.approx(chances, abs=0.004)


def views(corpus, row, **settings):
    positives, random = Positives(corpus, replace(PAPER, qualified_share=0.8, **settings)), Random(0)
    return {positives.view(corpus.form_starts[row], row, False, random).text for _ in range(400)}


def test_forms_depend_on_the_type_and_each_transformation_has_a_switch(corpus, places):
    plain = {"abbreviation_share": 0, "reversal_share": 0, "comma_share": 0}
    city, state = places.row_of("sj-ca"), places.row_of("ca")
    assert views(corpus, city, **plain) == {
        "San Jose",
        "San Jose California",
        "San Jose United States",
        "San Jose California United States",
    }
    assert views(corpus, places.row_of("US"), **plain) == {"United States"}
    assert views(corpus, state, **plain | {"abbreviation_share": 1}) == {"California", "California US"}
    assert views(corpus, state, **plain | {"reversal_share": 1}) == {"California", "United States California"}
    assert views(corpus, state, **plain | {"comma_share": 1}) == {"California", "California, United States"}
    assert views(corpus, state, **plain, lowercase_share=1) == {"california", "california united states"}


def test_a_typo_never_spells_another_name(corpus, places):
    """Each town's name is one edit from two of its aliases."""
    spelt = {fold(text) for text in views(corpus, places.row_of("town-3"), typo_share=1)}
    assert len(spelt) > 100
    assert spelt & corpus.known == {fold(places.get("town-3").name)}


def test_equation_7_by_hand():
    """A place of 999 dominates namesakes of up to 99 when gamma is 10."""
    assert 10 ** dominance_limit(np.log10([999 + 1]), 10) == pytest.approx([99 + 1])


def negatives(corpus, places, place_id, qualifiers=(), times=600, **settings):
    recipe, random = replace(PAPER, **settings), Random(0)
    source, outers = Negatives(corpus, recipe, form_probabilities(corpus, recipe)), [*map(places.row_of, qualifiers)]
    key, row = corpus.keys.index("sanjose"), places.row_of(place_id)
    return Counter(
        places.ids[other] for turn in range(times) for other in source.draw(row, key, outers, True, turn, random)
    )


def test_only_a_dominated_namesake_is_a_negative(corpus, places):
    assert set(negatives(corpus, places, "sj-ca")) == {"sj-il"}
    assert set(negatives(corpus, places, "sj-ca", dominance=2)) == {"sj-il", "sj-cr"}
    assert not negatives(corpus, places, "sj-il")
    assert not negatives(corpus, places, "sj-ca", same_name_negatives=False)


@pytest.mark.parametrize("cap", [0.5, 2])
def test_the_exposure_cap_bounds_a_namesake_by_its_own_positives(corpus, places, cap):
    chances = np.bincount(corpus.form_places, form_probabilities(corpus, PAPER))
    exposure = sum(
        chances[places.row_of(each)] * negatives(corpus, places, each, times=8000, exposure_cap=cap)["sj-il"] / 8000
        for each in ("sj-ca", "sj-cr")
    )
    assert exposure / chances[places.row_of("sj-il")] == pytest.approx(cap, rel=0.1)


def test_hierarchy_negatives_take_turns_by_stratum(corpus, places):
    """For "San Jose California US": the name abroad, the name in another state, the state, and the country."""
    drawn = negatives(corpus, places, "sj-ca", ["ca", "US"])
    assert "sj-ca" not in drawn
    assert drawn["sj-cr"] == 150
    assert 150 <= drawn["sj-il"] < 160
    assert {places.get(each).region_code for each in drawn if each != "sj-cr"} == {"US"}
    assert negatives(corpus, places, "sj-ca", ["ca", "US"], round_robin=False)["sj-cr"] < 15
    assert "sj-il" not in negatives(corpus, places, "sj-ca", ["US"])  # it answers "San Jose US" too
    assert not negatives(corpus, places, "sj-ca", ["US"], hierarchy_negatives=False)


def test_an_in_batch_document_that_is_a_valid_answer_is_masked(corpus, places):
    recipe = replace(PAPER, negatives=0, prominence_exponent=0, alias_exponent=0, batch_size=2000, qualified_share=0.6)
    batch = InstanceGenerator(corpus, replace(recipe, abbreviation_share=0, reversal_share=0, comma_share=0)).batch(0)
    queries, documents = batch.masked
    assert not (queries == documents).any()

    def masked_for(text):
        return {places.ids[row] for row in batch.places[documents[queries == batch.texts.index(text)]]}

    assert masked_for("San Jose") == {"sj-ca", "sj-cr", "sj-il"}
    assert masked_for("San Jose United States") == {"sj-ca", "sj-il"}
    assert masked_for("San Jose California") == {"sj-ca"}
    assert not InstanceGenerator(corpus, replace(recipe, mask_valid_answers=False)).batch(0).masked.size


def test_every_rung_of_the_ladder_changes_one_thing_and_ends_at_the_recipe():
    recipe = EncoderRecipe(prior=0.5)
    rungs = {rung.name: rung for rung in ladder(recipe)}
    assert rungs["reference"].recipe == recipe
    assert len({rung.recipe for rung in rungs.values()}) == len(rungs)
    surface = rungs["surface"].recipe
    assert (surface.validated_weight, surface.alternate_weight, surface.typo_share) == (0, 0, 0)
    assert rungs["validated"].recipe == replace(rungs["refined"].recipe, validated_weight=surface.name_weight)
