"""Some ids of `small_source`, and a list to rerank."""

BELGIUM, BRUSSELS, METRO = "geonames:2802361", "geonames:2800866", "metro:2800866"
ANTWERP, CHARLEROI, GHENT = "geonames:2803138", "geonames:2800481", "geonames:2797656"
CANDIDATES = [
    {"id": "garage", "name": "Al's Tire & Auto", "categories": ["Tire shop"], "distance_m": 300},
    {"id": "pizzeria", "name": "Luigi's", "categories": ["Pizza restaurant"], "distance_m": 900},
    {"id": "florist", "name": "Petal & Stem", "categories": ["Florist"], "distance_m": 500},
]
