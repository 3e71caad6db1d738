"""Right answers from the default release. A new regression case is one line of cases.tsv."""

from pathlib import Path

import numpy as np
import pytest

from placewise.cases import Case
from placewise.places import AliasKind, PlaceType
from placewise.release.overlay import EditedPlace, Overlay
from placewise.standardize.query import Mode, Query, Status
from placewise.tables import read_rows

HERE = Path(__file__).parent


def rows(name):
    return [pytest.param(phrase, rest, id=phrase) for phrase, *rest in read_rows(HERE / name)]


@pytest.mark.parametrize(("phrase", "label"), rows("known_traps.tsv"))
def test_known_traps(standardizer, phrase, label):
    case = Case(query=phrase, slice=label[0], accept=label[1].split())
    assert case.accepts(standardizer.standardize(phrase).matches[0].place.id)


@pytest.mark.parametrize(("phrase", "expected"), rows("cases.tsv"))
def test_cases(standardizer, phrase, expected):
    places = map(standardizer.places.get, standardizer.standardize(phrase).filter_ids)
    found = [f"{place.type.name.lower()}: {place.display_name}" for place in places]
    assert [name[: len(start)] for name, start in zip(found, expected, strict=False)] == expected, found
    assert len(found) == len(expected), found


def test_a_metro_comes_before_a_county_with_the_same_name(standardizer):
    assert standardizer.standardize("Greater London").filter_ids[0] == "metro:2643743"


def test_a_common_name_is_ambiguous(standardizer):
    answer = standardizer.standardize("Springfield")
    assert answer.status is Status.AMBIGUOUS
    assert len(answer.filter_ids) > 1


def test_a_contradicting_qualifier_lowers_confidence(standardizer):
    def confidence(phrase):
        matches = standardizer.standardize(phrase).matches
        return sum(match.confidence for match in matches if match.place.id == "geonames:5809844")

    assert confidence("Seattle, Portugal") < confidence("Seattle, WA") - 0.05


@pytest.mark.parametrize("kind", [PlaceType.ADMIN1, PlaceType.ADMIN2, PlaceType.METRO, PlaceType.CITY])
def test_an_added_alias_finds_any_kind_of_place(standardizer, kind):
    """Also a division named after its main city, which the ranker otherwise passes over for the city."""
    places = standardizer.places
    for row in np.random.default_rng(0).choice(np.flatnonzero(places.arrays["place.type"] == kind), 40).tolist():
        edited = standardizer.with_overlay(Overlay(0, 1, {row: EditedPlace({"zzyxhollow": AliasKind.CURATED}, None)}))
        assert edited.standardize(Query("Zzyx Hollow", mode=Mode.LEXICAL)).filter_ids == [places.ids[row]]
