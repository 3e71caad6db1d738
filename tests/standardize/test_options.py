"""Filters, bias, modes, explanations and languages."""

import pytest

from placewise.errors import InvalidArgumentError, NotFoundError
from placewise.geo import Point
from placewise.places import PlaceType
from placewise.standardize.query import Mode, Query, Status
from placewise.standardize.standardizer import Standardizer
from tests.indexer.building import build, write_rows

BOSTON, PARIS, PARIS_TEXAS, TEXAS = "geonames:4930956", "geonames:2988507", "geonames:4717560", "geonames:4736286"


@pytest.fixture
def ask(standardizer):
    return lambda phrase, **options: standardizer.standardize(Query(phrase, **options))


def ids(answer):
    return [match.place.id for match in answer.matches]


@pytest.mark.parametrize("mode", list(Mode))
def test_a_filter_applies_before_top_k(ask, mode):
    assert ids(ask("Paris", top_k=1, mode=mode))[0] == PARIS
    assert ids(ask("Paris", top_k=1, mode=mode, within_place_id=TEXAS)) == [PARIS_TEXAS]


def test_a_filter_reaches_a_namesake_far_down_the_list(ask):
    answer = ask("San Jose", region_codes=["ph"])
    assert {match.place.region_code for match in answer.matches} == {"PH"}


def test_a_filter_holds_for_misspellings(ask):
    assert ids(ask("Bostn", region_codes=["GB"]))[0] == "geonames:2655138"


def test_types_choose_the_level(ask):
    assert ids(ask("New York", types=[PlaceType.ADMIN1]))[0] == "geonames:5128638"
    assert ids(ask("Boston", types=[PlaceType.METRO]))[0] == "metro:4930956"


def test_a_filter_does_not_make_a_qualifier_ignorable(ask):
    assert PARIS_TEXAS not in ids(ask("Paris, France", region_codes=["US"]))
    assert ask("Cambridge, MA", types=[PlaceType.METRO]).filter_ids == ["metro:4930956"]


@pytest.mark.parametrize("mode", list(Mode))
@pytest.mark.parametrize("phrase", ["San Jose", "Franklin", "Springfield, USA"])
def test_top_k_only_lengthens_the_list(ask, phrase, mode):
    short, long = ask(phrase, mode=mode), ask(phrase, mode=mode, top_k=50)
    assert (long.status, long.filter_ids) == (short.status, short.filter_ids)
    assert [match.confidence for match in long.matches[:5]] == [match.confidence for match in short.matches]


def test_within_a_metro(ask):
    assert ids(ask("Cambridge", within_place_id="metro:4930956"))[0] == "geonames:4931972"


def test_filters_that_exclude_each_other_match_nothing(ask):
    assert ask("Paris", region_codes=["FR"], within_place_id=TEXAS).status is Status.NO_MATCH


def test_bias_reorders(ask):
    assert ask("Cambridge", bias_region_code="GB").matches[0].place.region_code == "GB"
    assert ask("Cambridge", bias_region_code="US").matches[0].place.region_code == "US"
    assert ids(ask("Portland", bias_point=Point(43.7, -70.3)))[0] == "geonames:4975802"


def test_bias_does_not_beat_a_qualifier(ask):
    assert ids(ask("Paris, France", bias_point=Point(33.66, -95.55)))[0] == PARIS


def test_a_flag_is_a_bias(ask):
    assert ask("Cambridge 🇬🇧").matches[0].place.region_code == "GB"
    assert ask("Cambridge 🇺🇸").matches[0].place.region_code == "US"


def test_lexical_mode_does_not_correct_spelling(ask):
    assert BOSTON in ids(ask("Bostonn"))
    assert ask("Bostonn", mode=Mode.LEXICAL).status is Status.NO_MATCH


def test_dense_mode_reads_qualifiers_by_the_encoder_alone(ask):
    answer = ask("Portland, Maine", mode=Mode.DENSE, explain=True)
    assert ids(answer)[0] == "geonames:4975802"
    assert {match.explanation.source for match in answer.matches} == {"encoder"}


def test_an_exact_phrase_skips_the_encoder(ask):
    assert "searched" not in ask("Boston, MA", explain=True).matches[0].explanation.features


def test_explanation(ask):
    assert ask("bostn ma").matches[0].explanation is None
    explanation = ask("based in bostonn, ma 02134", explain=True).matches[0].explanation
    assert explanation[:6] == ("bostonn", ["ma"], ["based in"], ["02134"], "encoder", "boston")
    assert explanation.features["in_admin1"] == explanation.features["searched"] == 1


@pytest.mark.parametrize(
    ("language", "display_name"),
    [
        ("de-AT", "Wien, Wien, Österreich"),
        ("ja", "ウィーン, ウィーン州, オーストリア"),
        ("xx", "Vienna, Wien, Austria"),
    ],
)
def test_names_come_in_the_callers_language(ask, language, display_name):
    name, _, country = display_name.split(", ")
    place = ask("Vienna, Austria", language_code=language).matches[0].place
    assert place.name == name
    assert place.display_name.endswith(country)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"phrase": "x" * 257}, "phrase"),
        ({"top_k": 51}, "top_k"),
        ({"region_codes": ["UK"]}, "filter.region_codes"),
        ({"within_place_id": "geonames:0"}, "filter.within_place_id"),
        ({"bias_region_code": "Germany"}, "bias.region_code"),
        ({"bias_point": Point(float("nan"), 0)}, "bias.point"),
        ({"phrase": "", "language_code": "not a tag"}, "language_code"),
    ],
)
def test_bad_options_name_their_field(ask, options, field):
    with pytest.raises(InvalidArgumentError) as raised:
        ask(**{"phrase": "Boston", **options})
    assert raised.value.field == field


def test_a_filter_on_a_removed_place_says_so(tmp_path):
    def release(*names, **options):
        rows = [{"id": name, "name": name, "country": "US"} for name in names]
        return build(tmp_path, write_rows(tmp_path / "towns.jsonl", rows), **options).folder

    later = Standardizer.open(release("Alpha", previous=release("Alpha", "Beta")))
    with pytest.raises(NotFoundError, match="was removed on"):
        later.standardize(Query("Alpha", within_place_id="Beta"))
