"""Which reader a file's name calls for. Each is imported only when needed: pyarrow is slow to load."""

from pathlib import Path
from typing import TYPE_CHECKING

from placewise.errors import PlacewiseError

if TYPE_CHECKING:
    from placewise_app.backfill.table import Table

FORMATS = {
    ".csv": "CSV",
    ".tsv": "TSV",
    ".tab": "TSV",
    ".jsonl": "JSON Lines",
    ".ndjson": "JSON Lines",
    ".json": "JSON Lines",
    ".parquet": "Parquet",
    ".pq": "Parquet",
}


def open_table(path: Path, output: Path, column: str, prefix: str) -> "Table":
    kind, output_kind = FORMATS.get(path.suffix.lower()), FORMATS.get(output.suffix.lower())
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise PlacewiseError(f"--column reads its input twice, so it needs one plain file; {path} is not one")
    if not kind and path.suffix.lower() != ".txt":
        raise PlacewiseError(f"--column reads a file named *{', *'.join(FORMATS)} or *.txt; save {path} as one")
    allowed = [kind] if kind else ["CSV", "TSV"]
    if output_kind not in allowed and output.suffix.lower() != path.suffix.lower():
        raise PlacewiseError(f"the output keeps the input's format, so that no value changes; name it *{path.suffix}")
    if kind == "Parquet":
        from placewise_app.backfill.parquet import Parquet

        return Parquet(path, column)
    if kind == "JSON Lines":
        from placewise_app.backfill.jsonl import JsonLines

        return JsonLines(path, column, prefix)
    from placewise_app.backfill.delimited import Delimited

    return Delimited(path, column)
