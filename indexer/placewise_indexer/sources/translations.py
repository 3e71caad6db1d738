"""Names in other languages: Unicode CLDR through babel, and Debian's iso-codes through pycountry."""

import gettext
from collections.abc import Mapping
from pathlib import Path

import pycountry
from babel import localedata

from placewise.text import fold
from placewise_indexer.records import PlaceRecord

# iso-codes names its Chinese catalogues by country, and BCP 47 by script.
_SAME_AS = {"zh-cn": ("zh",), "zh-tw": ("zh-hant",), "zh-hant": ("zh-tw", "zh-hk")}


def add_translations(
    countries: Mapping[str, PlaceRecord],
    divisions: Mapping[str, PlaceRecord],
    cities_by_time_zone: Mapping[str, list[PlaceRecord]],
) -> None:
    """`countries` and `divisions` are keyed by ISO 3166 code."""
    zone_cities = _time_zone_cities(cities_by_time_zone)
    languages = [name for name in localedata.locale_identifiers() if len(name) == 2]
    for language in sorted([*languages, "zh_Hant"]):
        data = localedata.load(language, merge_inherited=False)
        for code, name in data.get("territories", {}).items():
            _translate(countries.get(code), language, name)
        for zone, names in data.get("time_zones", {}).items():
            _translate(zone_cities.get(zone), language, names.get("city"))

    english = {division.code: division.name for division in pycountry.subdivisions}
    for path in sorted(Path(pycountry.LOCALES_DIR).glob("*/LC_MESSAGES/iso3166-2.mo")):
        with path.open("rb") as file:
            catalogue = gettext.GNUTranslations(file)
        for code, division in divisions.items():
            if code in english and (name := catalogue.gettext(english[code])) != english[code]:
                _translate(division, path.parents[1].name, name)


def _translate(place: PlaceRecord | None, locale: str, name: str | None) -> None:
    if place and name:
        tag = locale.lower().replace("_", "-")
        for language in (tag, *_SAME_AS.get(tag, ())):
            place.translations.setdefault(language, name)


def _time_zone_cities(cities_by_time_zone: Mapping[str, list[PlaceRecord]]) -> dict[str, PlaceRecord]:
    """CLDR translates the city that each time zone is named after: Europe/Vienna gives Wien, Vienne, Вена."""
    named = {}
    for zone, cities in cities_by_time_zone.items():
        key = fold(zone.rpartition("/")[2])
        for city in sorted(cities, key=lambda city: -city.population)[:20]:
            if fold(city.name) in (key, f"{key}city"):
                named[zone] = city
                break
    return named
