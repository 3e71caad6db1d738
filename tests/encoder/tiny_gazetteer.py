"""A small gazetteer: a few places with telling names, and invented towns with enough aliases to hold some out."""

from random import Random

from placewise.geo import Point
from placewise.places import Alias, AliasKind, PlaceType
from placewise.standardize.vocabulary import Vocabulary
from placewise_indexer.records import PlaceRecord
from placewise_indexer.tables import compile_tables

SYLLABLES = [consonant + vowel for consonant in "bdklmnprstv" for vowel in "aeiou"]
CYRILLIC = str.maketrans("bdklmnprstvaeiou", "бдклмнпрстваеиоу")


def tiny_tables(towns=120):
    records = {}

    def add(id, name, kind, parent=None, population=0, **aliases):
        code = records[parent].region_code if parent else id
        own = [Alias(text, AliasKind[kind.upper()]) for kind, texts in aliases.items() for text in texts]
        records[id] = PlaceRecord(id, name, kind, records.get(parent), code, Point(1, 1), population, aliases=own)

    add("US", "United States", PlaceType.COUNTRY, None, 300_000_000, code=["US"])
    add("CR", "Costa Rica", PlaceType.COUNTRY, None, 5_000_000, code=["CR"])
    add("ca", "California", PlaceType.ADMIN1, "US", 39_000_000, code=["CA"])
    add("il", "Illinois", PlaceType.ADMIN1, "US", 12_000_000, code=["IL"])
    add("he", "Heredia", PlaceType.ADMIN1, "CR", 400_000)
    add("mv", "Mountain View", PlaceType.CITY, "ca", 80_000, curated=["mv ca"], alternate=["Маунтин-Вью"])
    add("sj-ca", "San Jose", PlaceType.CITY, "ca", 1_000_000)
    add("sj-cr", "San Jose", PlaceType.CITY, "he", 340_000)
    add("sj-il", "San Jose", PlaceType.CITY, "il", 600)
    random = Random(0)
    for at in range(towns):
        name = "".join(random.sample(SYLLABLES, 4))
        variants = [name + ending for ending in ("n", "sk", "ia", "ville", "burg", "grad")] + ["al" + name, name[:-1]]
        variants += [(name + ending).translate(CYRILLIC) for ending in ("m", "vo", "tsi")]
        parent, population = random.choice(["ca", "il", "he"]), int(10 ** random.uniform(2.5, 5.5))
        add(f"town-{at}", name.title(), PlaceType.CITY, parent, population, alternate=[*map(str.title, variants)])
    return compile_tables(list(records.values()), Vocabulary())
