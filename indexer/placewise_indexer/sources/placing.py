"""Fitting a team's hierarchy to a release's: every place is in its country, and a metro has members, not children."""

from collections import defaultdict
from collections.abc import Sequence

from placewise.places import Alias, AliasKind, PlaceType
from placewise_indexer.metros import common_parent
from placewise_indexer.records import PlaceRecord
from placewise_indexer.sources.default import read_default_countries
from placewise_indexer.sources.linking import known_level


def place_in_countries(own: Sequence[PlaceRecord], places: dict[str, PlaceRecord]) -> None:
    """`own` has parents first. A country that only a code names is added, so that phrases and filters can name it."""
    _inherit_codes(own)
    codes = defaultdict[PlaceRecord, set[str]](set)  # of what each place without a code holds
    for place in reversed(own):
        if not place.region_code and place.type is not PlaceType.CONTINENT:
            inside = codes[place] | {member.region_code for member in place.members} - {""}
            place.region_code = next(iter(inside)) if len(inside) == 1 else ""
            if len(inside) > 1 and place.type in (PlaceType.ADMIN1, PlaceType.ADMIN2):
                place.type = PlaceType.CONTINENT
        if place.parent and not place.parent.region_code:
            codes[place.parent] |= {place.region_code} if place.region_code else codes[place]
    _inherit_codes(own)

    countries = {place.region_code: place for place in reversed(places.values()) if place.type is PlaceType.COUNTRY}
    missing = {place.region_code for place in own} - countries.keys() - {""}
    known, strays = read_default_countries() if missing else {}, defaultdict(list)
    for code in sorted(missing & known.keys()):
        known[code].parent = None
        countries[code] = places.setdefault(known[code].id, known[code])
    for place in own:
        country = countries.get(place.region_code) if place.region_code else None
        if place.type is PlaceType.COUNTRY:
            place.aliases += [Alias(place.region_code, AliasKind.CODE)] if country else []
        elif country and not place.parent:
            if place not in country.lineage() and (place.type is not PlaceType.METRO or not place.members):
                place.parent = country
        elif country and place.parent and place.parent.region_code != place.region_code:
            strays[country].append(place)
    for country, outside in strays.items():
        for outer in (country, *country.lineage()):
            outer.members = [*outer.members, *outside]


def _inherit_codes(own: Sequence[PlaceRecord]) -> None:
    for place in own:
        if not place.region_code and place.parent and place.type is not PlaceType.COUNTRY:
            place.region_code = place.parent.region_code


def unfold_metros(own: Sequence[PlaceRecord]) -> None:
    """A metro's children become its members and its siblings. What holds it holds its members.

    A state is the exception: a metro may reach out of it, to cities that the team has put in another.
    """
    held = defaultdict[PlaceRecord, list[PlaceRecord]](list)
    for metro in (place for place in own if place.type is PlaceType.METRO):
        for outer in (outer for outer in metro.lineage() if outer.is_own):
            is_open = outer.own_type and not known_level(outer)
            held[outer] += [member for member in metro.members if is_open or not member.is_own]
        if metro.members and not metro.parent:
            parent = common_parent(metro.members)
            metro.parent = None if parent and metro in parent.lineage() else parent
    for place in own:
        if (holder := place.parent) and holder.type is PlaceType.METRO:
            held[holder].append(place)
    _inherit_codes(own)
    for place in own:
        while place.parent and place.parent.type is PlaceType.METRO:
            place.parent = place.parent.parent
    for outer, inside in held.items():
        outer.members = [*outer.members, *inside]
