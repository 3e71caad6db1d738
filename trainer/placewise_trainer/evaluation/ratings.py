"""The blinded sheet that people rate, and reading it back (the paper's 6.5)."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from random import Random

from placewise.errors import PlacewiseError
from placewise.places import Place
from placewise.spreadsheet import as_text_cell, from_text_cell, read_csv
from placewise.standardize.query import MAX_PHRASE_LENGTH, Answer
from placewise_trainer.evaluation.judge import TOP_GRADE

NO_MATCH = "none"  # stands for a place id, so that finding nothing is rated too
_NO_MATCH_TEXT = f"No place. Give {TOP_GRADE} if the phrase names none, and 0 if it does."

Ratings = dict[tuple[str, str], list[int]]  # by phrase and place id


def first_id(answer: Answer) -> str:
    return answer.matches[0].place.id if answer.matches else NO_MATCH


def write_sheet(phrases: Iterable[str], systems: Sequence[Callable[[str], Answer]], path: Path) -> int:
    """Each system's first place, shuffled and unattributed. Of several systems, only where they differ."""
    rows = []
    for phrase in dict.fromkeys(filter(None, map(str.strip, phrases))):
        answers = {first_id(answer): answer for answer in (system(phrase) for system in systems)}
        if len(answers) > 1 or len(systems) == 1:
            for place_id, answer in sorted(answers.items()):
                text = _described(answer.matches[0].place) if answer.matches else _NO_MATCH_TEXT
                rows.append([*map(as_text_cell, (phrase, place_id, text)), ""])
    if not rows:
        raise PlacewiseError("the systems put the same place first for every phrase, so there is nothing to rate")
    Random(0).shuffle(rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8-sig", newline="") as file:  # the mark tells a spreadsheet that it is UTF-8
        csv.writer(file).writerows([["phrase", "place_id", "place", "grade"], *rows])
    return len(rows)


def read_ratings(paths: Iterable[Path]) -> Ratings:
    """Every filled cell under a heading that starts with `grade` is one person's rating."""
    ratings = defaultdict(list)
    for path in paths:
        rated = False
        for line, cells, others in read_csv(path, ("phrase", "place_id")):
            phrase, place_id = map(from_text_cell, cells)
            for cell in (cell for heading, cell in others if heading.startswith("grade") and cell):
                if not 0 < len(phrase) <= MAX_PHRASE_LENGTH or not place_id:
                    problem = f"a grade needs a place_id and a phrase of at most {MAX_PHRASE_LENGTH} characters"
                    raise PlacewiseError(f"{path}, line {line}: {problem}")
                ratings[phrase, place_id].append(_grade(cell, f"{path}, line {line}"))
                rated = True
        if not rated:
            raise PlacewiseError(f"{path} has no rating: fill a column whose heading starts with `grade`")
    return dict(ratings)


def _grade(cell: str, where: str) -> int:
    """A spreadsheet may save 3 as 3.0 or 3,00."""
    whole, _, fraction = cell.replace(",", ".").partition(".")
    if whole not in map(str, range(TOP_GRADE + 1)) or fraction.strip("0"):
        raise PlacewiseError(f"{where}: a grade is a whole number from 0 to {TOP_GRADE} or empty, not {cell[:40]!r}")
    return int(whole)


def _described(place: Place) -> str:
    return ", ".join([f"{place.name} ({place.type.name.lower()})", *(outer.name for outer in place.ancestors)])
