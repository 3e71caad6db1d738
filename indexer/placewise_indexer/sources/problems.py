"""What is wrong with the sources, gathered so that one run reports many rows."""

from placewise.errors import PlacewiseError

SHOWN = 20
GIVE_UP_AT = 1000


class Problems:
    def __init__(self) -> None:
        self._found: list[str] = []

    def add(self, where: str, problem: str) -> None:
        self._found.append(f"{where}: {problem}")
        if len(self._found) == GIVE_UP_AT:
            self.check()

    def check(self) -> None:
        if self._found:
            more = len(self._found) - SHOWN
            rest = [f"and {'at least ' * (len(self._found) == GIVE_UP_AT)}{more} more"] if more > 0 else []
            raise PlacewiseError("\n".join([*self._found[:SHOWN], *rest]))
