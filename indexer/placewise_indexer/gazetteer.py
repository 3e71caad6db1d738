"""All the sources as one gazetteer."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path, PurePath

from placewise.errors import PlacewiseError
from placewise.places import PlaceType
from placewise.release.place_table import PlaceTable
from placewise_indexer.boroughs import add_known_boroughs
from placewise_indexer.country_facts import country_facts
from placewise_indexer.delineation import read_delineation
from placewise_indexer.lasting_ids import settle_metro_ids, was_in
from placewise_indexer.metros import derive_metros
from placewise_indexer.records import PlaceRecord
from placewise_indexer.sources.fetching import SourceFile
from placewise_indexer.sources.geonames import dump_kind, read_dumps
from placewise_indexer.sources.linking import Links
from placewise_indexer.sources.ontology import read_ontology, scale_prominence
from placewise_indexer.sources.placing import place_in_countries, unfold_metros
from placewise_indexer.sources.problems import Problems

_DATA_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".gz")
# What else GeoNames and teams keep in a folder of places.
_NOT_PLACES = re.compile(
    r"readme|licen[cs]e|iso-languagecodes|timezones|featurecodes|admincode5|usertags|shapes_"
    r"|(alternatenames)?(deletes|modifications)-",
    re.IGNORECASE,
)


def read_gazetteer(
    default: Sequence[PlaceRecord],
    sources: Sequence[Sequence[SourceFile]],
    delineation: Path | None,
    previous: PlaceTable | None,
) -> list[PlaceRecord]:
    """`sources` has the files of each source besides the default."""
    problems, places = Problems(), {place.id: place for place in default}
    sources = [_with_places(files) for files in sources]
    if dumps := [file for files in sources for file in files if dump_kind(file)]:
        read_dumps(dumps, places, problems)
    ontologies = [
        [entry for file in files if file not in dumps for entry in read_ontology(file, problems)] for files in sources
    ]
    links = Links([entry for entries in ontologies for entry in entries], places, problems)
    if not places:
        raise PlacewiseError("The sources have no place. GeoNames' names and hierarchy need a file of places too.")
    own = [[entry.place for entry in entries] for entries in ontologies]
    for of_source in own:
        scale_prominence(of_source)
    place_in_countries(links.ordered, places)
    weights = country_facts("weight")
    for place in places.values():
        place.weight = weights.get(place.region_code, 1.0)
    add_known_boroughs(places)
    metros = read_delineation(delineation, places, was_in(previous)) if delineation else []
    metros += derive_metros(_free_cities(places, own, {metro.region_code for metro in metros}))
    settle_metro_ids(metros, places, previous)
    links.finish({metro.id: metro for metro in metros})
    unfold_metros(links.ordered)
    return [*places.values(), *metros]


def _with_places(files: Sequence[SourceFile]) -> list[SourceFile]:
    def has_places(path: PurePath) -> bool:
        return path.suffix.lower() in _DATA_SUFFIXES and not _NOT_PLACES.match(path.name)

    if not (found := [file for file in files if file.named or has_places(PurePath(file.label))]):
        raise PlacewiseError(f"A source has no file of places{f', only {files[0].label}' if files else ''}")
    return found


def _free_cities(
    places: Mapping[str, PlaceRecord], own: Sequence[Sequence[PlaceRecord]], delineated: Container[str]
) -> Iterator[PlaceRecord]:
    """Not in a country where their source or a delineation has metros. A neighbourhood goes where its city does."""
    taken: set[PlaceRecord] = set()
    for of_source in own:
        metros = (place for place in of_source if place.type is PlaceType.METRO)
        if codes := {place.region_code for metro in metros for place in (metro, *metro.members)}:
            taken.update(place for place in of_source if place.region_code in codes)
    for place in places.values():
        is_inside = place.parent and place.parent.type >= PlaceType.METRO
        if place.region_code not in delineated and not is_inside and place not in taken:
            yield place
