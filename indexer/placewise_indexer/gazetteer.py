"""All the sources as one gazetteer."""

from collections.abc import Sequence
from pathlib import Path

from placewise_indexer.country_facts import country_facts
from placewise_indexer.delineation import read_delineation
from placewise_indexer.metros import derive_metros
from placewise_indexer.records import PlaceRecord
from placewise_indexer.sources.fetching import SourceFile
from placewise_indexer.sources.linking import link
from placewise_indexer.sources.ontology import read_ontology
from placewise_indexer.sources.problems import Problems


def read_gazetteer(
    default: Sequence[PlaceRecord], files: Sequence[SourceFile], delineation: Path | None
) -> tuple[list[PlaceRecord], list[PlaceRecord]]:
    """The sources' places, and the metros made from them."""
    problems, places = Problems(), {place.id: place for place in default}
    for place in link([entry for file in files for entry in read_ontology(file, problems)], places, problems):
        place.region_code = place.region_code or (place.parent.region_code if place.parent else "")
    records, weights = list(places.values()), country_facts("weight")
    for place in records:
        place.weight = weights.get(place.region_code, 1.0)
    delineated = read_delineation(delineation, records) if delineation else []
    covered = {metro.region_code for metro in delineated}
    return records, [*delineated, *derive_metros(record for record in records if record.region_code not in covered)]
