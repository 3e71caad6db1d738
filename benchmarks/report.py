"""Figures as Markdown tables, and the bars that they must reach."""

from collections.abc import Iterable, Sequence
from math import floor, log10

Cell = str | float


def shown(cell: Cell) -> str:
    """A measurement has three significant digits, or all those before the point."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, int) or not cell:
        return f"{cell:,}"
    return f"{cell:,.{max(0, 2 - floor(log10(abs(cell))))}f}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    lines = [f"| {' | '.join(map(shown, row))} |" for row in (header, *rows)]
    print(f"\n{title}\n", lines[0], "|---" * len(header) + "|", *lines[1:], sep="\n", flush=True)


class Report:
    def __init__(self) -> None:
        self._bars: list[tuple[str, float, str, bool]] = []

    def at_least(self, name: str, figure: float, bar: float) -> None:
        self._bars.append((name, figure, f"at least {bar}", figure >= bar))

    def at_most(self, name: str, figure: float, bar: float) -> None:
        self._bars.append((name, figure, f"at most {bar}", figure <= bar))

    def finish(self) -> list[str]:
        """Prints the bars, and returns those missed."""
        rows = [(*cells, "met" if met else "**missed**") for *cells, met in self._bars]
        print_table("## bars", ["", "measured", "bar", ""], rows)
        return [name for name, _, _, met in self._bars if not met]
