"""Printing users' text to a terminal."""

from rich.console import Console

VISIBLE = dict.fromkeys([*range(32), *range(127, 160)], " ")  # control characters would drive the terminal


def plain_console() -> Console:
    """Users' text is never markup. Into a pipe, lines are not wrapped."""
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 1000
    return console
