"""Labelled phrases, as the indexer's gate and the evaluations read them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from placewise.errors import PlacewiseError
from placewise.standardize.query import MAX_PHRASE_LENGTH, Answer

PhraseText = Annotated[str, Field(max_length=MAX_PHRASE_LENGTH)]
Record = TypeVar("Record")


@dataclass(frozen=True)
class Case:
    query: PhraseText
    accept: list[str]  # empty expects no match
    slice: str = "all"

    def accepts(self, place_id: str) -> bool:
        """On the slice "metro", the metro of an accepted city is right too."""
        city = place_id.replace("metro:", "geonames:") if self.slice == "metro" else place_id
        return place_id in self.accept or city in self.accept

    def is_answered_by(self, answer: Answer) -> bool:
        return self.accepts(answer.matches[0].place.id) if answer.matches else not self.accept


def read_cases(path: Path) -> list[Case]:
    """JSON Lines of {"query", "accept", and optionally "slice"}."""
    return read_json_lines(path, Case)


def read_json_lines(path: Path, shape: type[Record]) -> list[Record]:
    cases, adapter = [], TypeAdapter(shape)
    with path.open(encoding="utf-8-sig") as file:
        for number, text in enumerate(file, start=1):
            if text.strip():
                try:
                    cases.append(adapter.validate_json(text))
                except ValidationError as error:
                    problem = error.errors()[0]
                    hint = "" if problem["loc"] else "; each line must be one JSON object"
                    where = ": ".join([f"{path}, line {number}", *map(str, problem["loc"][:1])])
                    raise PlacewiseError(f"{where}: {problem['msg']}{hint}") from error
    if not cases:
        raise PlacewiseError(f"{path} has no cases")
    return cases
