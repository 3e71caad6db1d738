"""Standardize's answers, for a terminal or as JSON."""

from functools import lru_cache
from typing import Any

from rich import box
from rich.table import Table

from placewise.terminal import VISIBLE, plain_console
from placewise.v1 import place_pb2
from placewise.v1 import place_service_pb2 as pb
from placewise_app.commands.options import message_dict


def response_dict(response: pb.StandardizeResponse) -> dict[str, Any]:
    """Protobuf's JSON printer is pure Python and places recur, so each place is printed once. Empties `response`."""
    places = [_place_dict(match.place.SerializeToString()) for match in response.matches]
    for match in response.matches:
        match.ClearField("place")
    fields: dict[str, Any] = message_dict(response)
    fields["matches"] = [{"place": place, **match} for place, match in zip(places, fields["matches"], strict=True)]
    return fields


@lru_cache(maxsize=8192)
def _place_dict(serialized: bytes) -> dict[str, object]:
    return message_dict(place_pb2.Place.FromString(serialized))


def print_answer(phrase: str, response: pb.StandardizeResponse) -> None:
    console = plain_console()
    status = pb.MatchStatus.Name(response.status).removeprefix("MATCH_STATUS_").replace("_", " ").lower()
    console.print(f"{phrase.translate(VISIBLE)}: {response.error.message or status}", style="bold")
    if not response.matches:
        return
    table = Table("id", "place", "type", "confidence", "filter", box=box.SIMPLE_HEAD)
    table.columns[0].no_wrap = True
    if response.matches[0].HasField("explanation"):
        table.add_column("read as")
    for match in response.matches:
        place = match.place
        kind = place_pb2.PlaceType.Name(place.type).removeprefix("PLACE_TYPE_").lower()
        cells = [
            place.id,
            place.display_name,
            kind,
            f"{match.confidence:.3f}",
            "yes" * (place.id in response.filter_ids),
        ]
        table.add_row(*cells, *([_reading(match.explanation)] if match.HasField("explanation") else []))
    console.print(table)


def _reading(explanation: pb.Explanation) -> str:
    source = f"near {explanation.nearest_name}" if explanation.nearest_name else explanation.source
    parts = {"in": explanation.qualifiers, "with": explanation.modifiers, "ignoring": explanation.unexplained}
    others = (f"{label} {', '.join(words)}" for label, words in parts.items() if words)
    return "; ".join([f"{explanation.name} ({source})", *others])
