"""Facts about whole countries that GeoNames lacks. The data file says what each means."""

from pathlib import Path

from placewise.tables import read_rows


def country_facts(name: str) -> dict[str, float]:
    """By ISO 3166-1 code, for the countries that have the fact."""
    rows = read_rows(Path(__file__).parent / "data/countries.tsv")
    return {code: float(value) for fact, value, codes in rows if fact == name for code in codes.split()}
