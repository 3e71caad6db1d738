"""Belgium and Luxembourg from the default gazetteer, as a team's ontology: a source that builds in a second."""

from functools import cache

import orjson

from placewise.places import AliasKind
from placewise_indexer.sources.default import read_default_places


def write_small_source(path):
    path.write_bytes(_lines())
    return path


@cache
def _lines():
    places = [place for place in read_default_places() if place.region_code in ("", "BE", "LU")]
    return b"".join(orjson.dumps(_row(place)) + b"\n" for place in places)


def _row(place):
    columns = {AliasKind.CODE: "codes", AliasKind.CURATED: "aliases"}
    row = {
        "id": place.id,
        "name": place.name,
        "type": place.type.name.lower(),
        "parent_id": place.parent and place.parent.id,
        "region_code": place.region_code,
        "population": place.population,
        "capital": place.capital,
        **(place.location._asdict() if place.location else {}),
        **{f"name:{language}": name for language, name in place.translations.items()},
    }
    for text, kind in place.aliases:
        row.setdefault(columns.get(kind, "alternate_names"), []).append(text)
    return row
