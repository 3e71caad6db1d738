"""Releases from small files."""

import orjson
from rich.progress import Progress

from placewise.release.folder import read_release
from placewise.release.place_table import PlaceTable
from placewise.settings import Settings
from placewise_indexer.build import build_from
from placewise_indexer.inputs import Inputs

NAMIBIA = "geonames:3355338"


def feature(number, name, kind, codes="", population=0, km_north=0, others=""):
    """A row of a GeoNames dump of Namibia."""
    admin = [*codes.split("."), "", "", ""][:4]
    where = [f"{-22 + km_north / 111:.5f}", "17.0", *kind.split("."), "NA", "", *admin]
    return "\t".join(
        [str(number), name, name, others, *where, str(population), "", "9", "Africa/Windhoek", "2020-01-01"]
    )


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def write_rows(path, rows):
    path.write_bytes(b"".join(orjson.dumps(row) + b"\n" for row in rows))
    return path


def build(folder, *sources, previous=None, unless_like=(), **inputs):
    inputs = Inputs(sources=[*map(str, sources)], **inputs)
    return build_from(inputs, folder / "releases", previous, Settings(), Progress(disable=True), unless_like)


def places_of(built):
    return PlaceTable(read_release(built.folder)[1])


def ancestors(places, place_id):
    return [outer.id for outer in places.get(place_id).ancestors]
