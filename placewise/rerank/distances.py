"""Giving candidates their distance from the request's origin."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from placewise.errors import InvalidArgumentError
from placewise.geo import distances_m
from placewise.rerank.request import Candidate, Origin, ResolvedOrigin

# Finds the place that an origin's id or phrase names, or raises a PlacewiseError.
OriginResolver = Callable[[Origin], ResolvedOrigin]


def resolve_origin(origin: Origin | None, resolver: OriginResolver | None) -> ResolvedOrigin | None:
    if origin is None:
        return None
    if origin.point:
        return ResolvedOrigin(origin.point)
    if resolver is None:
        raise InvalidArgumentError("origin", "there is no gazetteer here to look up a place id or phrase: give a point")
    return resolver(origin)


def with_distances(candidates: Sequence[Candidate], origin: ResolvedOrigin | None) -> list[Candidate]:
    """A caller's own `distance_m`, which may follow the roads, is kept."""
    measured = list(candidates)
    located = {at: each.location for at, each in enumerate(measured) if each.location and each.distance_m is None}
    if origin and located:
        distances = distances_m(origin.point, *zip(*located.values(), strict=True))
        for at, distance in zip(located, distances.tolist(), strict=True):
            measured[at] = replace(measured[at], distance_m=distance)
    return measured
