"""Points on the Earth."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from placewise.errors import InvalidArgumentError

EARTH_RADIUS_M = 6_371_008.8


class Point(NamedTuple):
    """WGS 84 degrees."""

    latitude: float
    longitude: float

    def check(self, field: str) -> None:
        if not (-90 <= self.latitude <= 90 and -180 <= self.longitude <= 180):  # NaN fails both
            raise InvalidArgumentError(field, "latitude must be from -90 to 90 and longitude from -180 to 180")


def distances_m(origin: Point, latitudes: ArrayLike, longitudes: ArrayLike) -> NDArray[np.float64]:
    """Great-circle (haversine) distances from the origin."""
    lat0, lon0 = np.radians(origin)
    lat, lon = np.radians(latitudes, dtype=np.float64), np.radians(longitudes, dtype=np.float64)
    h = np.sin((lat - lat0) / 2) ** 2 + np.cos(lat0) * np.cos(lat) * np.sin((lon - lon0) / 2) ** 2
    return np.asarray(2 * EARTH_RADIUS_M * np.arcsin(np.sqrt(np.minimum(h, 1.0))))
