"""The project's own data files."""

from collections.abc import Iterator
from pathlib import Path


def read_lines(path: Path) -> list[str]:
    """Without blank lines and `# ` comments."""
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    return [line for line in lines if line.strip("# \t") and not line.startswith("# ")]


def read_rows(path: Path) -> Iterator[list[str]]:
    """Tab-separated, with no quoting."""
    return (line.split("\t") for line in read_lines(path))
