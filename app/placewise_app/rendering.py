"""Standardize's answers, for a terminal."""

from rich import box
from rich.table import Table

from placewise.terminal import VISIBLE, plain_console
from placewise.v1 import place_pb2
from placewise.v1 import place_service_pb2 as pb


def print_answer(phrase: str, response: pb.StandardizeResponse) -> None:
    console = plain_console()
    status = pb.MatchStatus.Name(response.status).removeprefix("MATCH_STATUS_").replace("_", " ").lower()
    if response.degraded:
        status += " (degraded: the encoder or the vector search is down, so only exact names were tried)"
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
            place.id.translate(VISIBLE),
            place.display_name.translate(VISIBLE),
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
