"""What holds for every phrase."""

from hypothesis import given, settings
from hypothesis import strategies as st

from placewise.places import PlaceType
from placewise.standardize.query import Mode, Query, Status

WORDS = "boston MA usa Paris greater area new york remote bostn CA in london 東京 Köln county not 🇫🇷 12 Georgia St."
GAPS = [" ", ", ", "/", " & ", "-", " (", ""]
pieces = st.lists(st.tuples(st.sampled_from(WORDS.split()), st.sampled_from(GAPS)), max_size=7)
phrases = st.one_of(st.text(max_size=40), pieces.map(lambda pairs: "".join(word + gap for word, gap in pairs)))


@settings(max_examples=300)
@given(phrases, st.sampled_from(Mode), st.integers(1, 12))
def test_an_answer_is_consistent(standardizer, phrase, mode, top_k):
    answer = standardizer.standardize(Query(phrase, top_k, mode=mode, explain=True))
    ids = [match.place.id for match in answer.matches]
    assert len(ids) == len(set(ids)) <= max(top_k, len(answer.filter_ids))
    assert ids[: len(answer.filter_ids)] == answer.filter_ids
    assert (answer.status is Status.NO_MATCH) == (not ids) == (not answer.filter_ids)
    assert all(0 <= match.confidence <= 1 for match in answer.matches)
    if answer.status is Status.MATCHED:
        outers = {outer.id for match in answer.matches[: len(answer.filter_ids)] for outer in match.place.ancestors}
        assert outers.isdisjoint(answer.filter_ids[1:])


@given(
    phrases, st.sampled_from(Mode), st.sets(st.sampled_from(PlaceType)), st.sets(st.sampled_from(["US", "FR", "GE"]))
)
def test_nothing_escapes_a_filter(standardizer, phrase, mode, types, codes):
    for match in standardizer.standardize(Query(phrase, types=types, region_codes=codes, mode=mode)).matches:
        assert not types or match.place.type in types
        assert not codes or match.place.region_code in codes


@given(phrases, st.sampled_from(["US", "FR", "JP", "PH"]))
def test_bias_neither_makes_nor_removes_a_match(standardizer, phrase, code):
    plain, biased = (standardizer.standardize(Query(phrase, bias_region_code=each)) for each in ("", code))
    assert bool(plain.matches) == bool(biased.matches)


@given(st.permutations(["Dayton", "Ohio", "USA"]), st.sampled_from([", ", "/", " - ", " ", " | ", ",", "\t"]))
def test_qualifiers_hold_in_any_order_with_any_separator(standardizer, parts, separator):
    assert standardizer.standardize(separator.join(parts)).filter_ids == ["geonames:4509884"]


@given(st.data())
def test_a_document_tagged_with_its_ancestors_matches_each_of_them(standardizer, data):
    places = standardizer.places
    row = data.draw(st.integers(0, len(places) - 1))
    tags = {outer.id for outer in places.place(row).ancestors}
    containers = {
        places.ids[outer]
        for outer in (*places.contexts[row], places.metros[row])
        if outer >= 0 and outer != row and places.contains(outer, row)
    }
    assert tags == containers
