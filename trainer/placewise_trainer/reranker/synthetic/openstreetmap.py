"""Categories, search terms and brands from two npm packages of the OpenStreetMap community.

@openstreetmap/id-tagging-schema is (c) iD Contributors, ISC. name-suggestion-index is (c) its contributors, BSD-3.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from placewise.errors import PlacewiseError

PLACE_KEYS = ("amenity", "craft", "healthcare", "historic", "leisure", "office", "shop", "tourism")
BRAND_REGIONS = {"001", "au", "ca", "gb", "ie", "nz", "us"}  # worldwide, or where names are in English
WIDESPREAD, WIDESPREAD_COPIES = ("001", "us"), 4  # such brands are drawn more often


@dataclass
class Preset:
    names: list[str]
    terms: list[str]
    tags: dict[str, str]
    brands: list[str] = field(default_factory=list)


def read_presets(node_modules: Path) -> dict[str, Preset]:
    schema = node_modules / "@openstreetmap/id-tagging-schema/dist"
    english = _read(schema / "translations/en.json")["en"]["presets"]["presets"]
    presets = {}
    for key, preset in _read(schema / "presets.json").items():
        text = english.get(key, {})
        if "/" in key and key.split("/")[0] in PLACE_KEYS and "name" in text and preset.get("searchable", True):
            names = [text["name"], *text.get("aliases", "").splitlines()]
            presets[key] = Preset(names, [term for term in text.get("terms", "").split(",") if term], preset["tags"])
    for path, group in _read(node_modules / "name-suggestion-index/dist/json/nsi.json")["nsi"].items():
        tree, key = path.split("/", 1)
        family = [preset for name, preset in presets.items() if f"{name}/".startswith(f"{key}/")]
        for brand in group["items"] if tree == "brands" else ():
            included = brand["locationSet"].get("include", ())
            regions = {str(region).split("-")[0] for region in included}
            matching = [preset for preset in family if preset.tags.items() <= brand["tags"].items()]
            if matching and "name" in brand["tags"] and regions & BRAND_REGIONS:
                copies = WIDESPREAD_COPIES if any(each in WIDESPREAD for each in included) else 1
                max(matching, key=lambda preset: len(preset.tags)).brands += [brand["tags"]["name"]] * copies
    return presets


def _read(path: Path) -> Any:
    if not path.is_file():
        raise PlacewiseError(f"{path} is missing: `npm install @openstreetmap/id-tagging-schema name-suggestion-index`")
    return json.loads(path.read_bytes())
