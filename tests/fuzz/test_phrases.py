"""Any text, with any options. FUZZ_SCALE multiplies the number of examples."""

import os
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from placewise.geo import Point
from placewise.places import PlaceType
from placewise.standardize.query import MAX_PHRASE_LENGTH, MAX_TOP_K, Mode, Query
from placewise.wire.standardize import from_answer

fuzz = settings(max_examples=60 * int(os.environ.get("FUZZ_SCALE", 1)))

NAMES = (
    "Springfield Texas TX OR la São Paulo Zürich İstanbul Straße Москва 北京 市 서울 القاهرة दिल्ली กรุงเทพ Springfeild"
)
TERMS = "greater near north of not and or metro area county remote 02139 SW1A"
# What case folding, normalization or transliteration lengthens, shortens or removes.
AWKWARD = "ﷺ ㍿ ŉ ẞ ǅ ½ ™ Ⅷ ² ъ ʻ ー ـ \u3164 \u0301 \u200d \u202e \ufeff \ufffd \x00 \ud800 \U0010ffff 🇺 🇸 🇺🇸 🏴 1️⃣"
pieces = st.one_of(
    st.sampled_from(NAMES.split()),
    st.sampled_from(TERMS.split()),
    st.sampled_from(AWKWARD.split()),
    st.text(st.characters(), max_size=8),
)
gaps = st.sampled_from(["", " ", " ", ", ", "/", "-", "'", "&", "(", ")", "?", "\n", "、"])
runs = st.lists(st.tuples(pieces, gaps).map("".join), max_size=6).map("".join)
phrases = st.builds(lambda run, times: (run * times)[:MAX_PHRASE_LENGTH], runs, st.sampled_from([1, 1, 1, 2, 256]))
queries = st.builds(
    Query,
    phrases,
    top_k=st.integers(1, MAX_TOP_K),
    types=st.just(()) | st.lists(st.sampled_from(PlaceType), max_size=3),
    region_codes=st.just(()) | st.lists(st.sampled_from(["US", "br", "AQ", "VA"]), max_size=3),
    within_place_id=st.just("")
    | st.sampled_from(["geonames:6255149", "geonames:4736286", "metro:4930956", "geonames:4717560"]),
    bias_region_code=st.sampled_from(["", "US", "aq"]),
    bias_point=st.none() | st.builds(Point, st.floats(-90, 90), st.floats(-180, 180)),
    mode=st.sampled_from(Mode),
    explain=st.booleans(),
    language_code=st.sampled_from(["", "de-AT", "zh", "tlh"]),
)


def outcome(answer):
    return answer.status, answer.filter_ids


@fuzz
@given(queries)
@example(Query("ﷺ" * MAX_PHRASE_LENGTH, explain=True))
@example(Query("a" + "\u0301" * (MAX_PHRASE_LENGTH - 1), mode=Mode.DENSE))
def test_any_query_gets_an_answer_that_can_be_sent(standardizer, query):
    response = from_answer(standardizer.standardize(query))
    assert type(response).FromString(response.SerializeToString()) == response
    for match in response.matches:
        assert 0 <= match.confidence <= 1
        assert query.within_place_id in {"", match.place.id, *(outer.id for outer in match.place.ancestors)}


@fuzz
@given(queries)
def test_what_is_shown_does_not_change_what_is_found(standardizer, query):
    plain = replace(query, top_k=1, explain=False, language_code="")
    assert outcome(standardizer.standardize(query)) == outcome(standardizer.standardize(plain))


@fuzz
@given(queries)
def test_decomposed_accents_read_as_composed(standardizer, query):
    spellings = (unicodedata.normalize(form, query.phrase[:60]) for form in ("NFC", "NFD"))
    composed, decomposed = (outcome(standardizer.standardize(replace(query, phrase=each))) for each in spellings)
    assert composed == decomposed


@settings(max_examples=fuzz.max_examples // 4)
@given(st.lists(queries, max_size=6))
def test_a_batch_answers_as_lone_calls_do(standardizer, batch):
    for query, together in zip(batch, standardizer.standardize_batch(batch), strict=True):
        alone = standardizer.standardize(query)
        assert outcome(together) == outcome(alone)
        assert [each.confidence for each in together.matches] == pytest.approx(
            [each.confidence for each in alone.matches], abs=1e-3
        )
