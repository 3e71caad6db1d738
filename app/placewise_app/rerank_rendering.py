"""Rerank's answers and scores, for a terminal or as JSON."""

from typing import TYPE_CHECKING, Any

from rich import box
from rich.table import Table

from placewise.terminal import VISIBLE, plain_console
from placewise.v1 import rerank_service_pb2 as pb

if TYPE_CHECKING:
    from placewise_trainer.evaluation.rerank import Measurement


def print_ranking(request: pb.RerankRequest, response: pb.RerankResponse) -> None:
    console = plain_console()
    origin = f" (from {response.origin_place_id})" if response.origin_place_id else ""
    console.print(f"{request.query}{origin}".translate(VISIBLE), style="bold")
    candidates = {candidate.id: candidate for candidate in request.candidates}
    explained = ("read as", "stage one", "logit", "wins") if request.explain else ()
    table = Table("id", "name", "metres", "rating", "reviews", "score", *explained, box=box.SIMPLE_HEAD)
    for result in response.results:
        candidate, explanation = candidates[result.id], result.explanation
        cells = [
            result.id.translate(VISIBLE),
            candidate.name.translate(VISIBLE),
            f"{result.distance_m:,.0f}" * result.HasField("distance_m"),
            f"{candidate.rating:.1f}" * candidate.HasField("rating"),
            f"{candidate.review_count:,}" * candidate.HasField("review_count"),
            f"{result.score:.3f}",
        ]
        if request.explain:
            wins = str(explanation.pairwise_wins) * result.HasField("copeland_score")
            stage_one = str(explanation.pointwise_rank), f"{result.pointwise_logit:.2f}"
            cells += [", ".join(explanation.descriptors), *stage_one, wins]
        table.add_row(*cells)
    console.print(table)


def measurement_dict(measurement: "Measurement") -> dict[str, Any]:
    metrics = {
        name: {**interval._asdict(), "placewise_lead": measurement.leads[name]._asdict()}
        for name, interval in measurement.metrics.items()
    }
    return {"system": measurement.system, "metrics": metrics, "slices": measurement.slices}
