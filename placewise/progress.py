"""Progress bars for long jobs, on stderr."""

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn


def progress_bars() -> Progress:
    return Progress(*Progress.get_default_columns()[:3], TimeElapsedColumn(), console=Console(stderr=True))
