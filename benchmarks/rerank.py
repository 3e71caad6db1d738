"""Rerank through gRPC, the library and the command line, beside sentence-transformers' CrossEncoder.

The peer scores each candidate's text, descriptors included, once. Every system may use all of this process's cores.
"""

import tempfile
from collections.abc import Sequence
from random import Random
from typing import Any

import orjson

from benchmarks.gazetteers import Bench
from benchmarks.harness import PLACEWISE, gateway, measure, time_in_turns
from benchmarks.report import print_table
from placewise.client import Client
from placewise.rerank.descriptors import candidate_text
from placewise.rerank.reranker import Reranker
from placewise.v1 import rerank_service_pb2 as pb
from placewise.wire.rerank import to_request
from placewise_app.commands.options import message_dict
from placewise_trainer.evaluation.rerank_baselines import ZERO_SHOT
from placewise_trainer.reranker.synthetic.kinds import Kind, written_kinds

REQUESTS = {10: 30, 50: 20, 1000: 3}  # by number of candidates
PEER, COMMAND = "CrossEncoder, scoring once", "`placewise rerank`, start included"
OWNERS = ("Maple Street", "Joe's", "Riverside", "The Old Mill", "Northgate", "Delgado & Sons", "Blue Heron", "Kim's")


def invent_request(size: int, kinds: Sequence[Kind], random: Random) -> pb.RerankRequest:
    query = random.choice(("{}", "best {}", "{} near me")).format(random.choice(random.choice(kinds).categories))
    request = pb.RerankRequest(query=query.lower())
    for at, kind in enumerate(random.choices(kinds, k=size)):
        request.candidates.add(
            id=f"place-{at}",
            name=f"{random.choice(OWNERS)} {random.choice(kind.words)}",
            categories=kind.categories[: random.randint(1, 4)],
            distance_m=random.lognormvariate(8, 1.2),
            rating=round(random.uniform(3, 5), 1),
            review_count=int(random.lognormvariate(4, 1.5)),
        )
    return request


def varied(requests: Sequence[pb.RerankRequest], **options: Any) -> list[pb.RerankRequest]:
    return [pb.RerankRequest(query=each.query, candidates=each.candidates, **options) for each in requests]


def command_line_ms(bench: Bench, request: pb.RerankRequest) -> float:
    with tempfile.TemporaryFile() as file:
        file.write(orjson.dumps(message_dict(request)))
        file.seek(0)
        command = [*PLACEWISE, "rerank", "--home", bench.default.home, "--input", "-", "--json"]
        return measure(command, file).seconds * 1000


def run(bench: Bench) -> None:
    from sentence_transformers import CrossEncoder

    kinds, random = list(written_kinds().values()), Random(0)
    peer, reranker, unquantized = CrossEncoder(ZERO_SHOT, device="cpu"), Reranker.open(), Reranker.open(int8=False)
    rows: dict[str, list[str | float]] = {}
    with gateway(bench.default.home) as server, Client(server.address) as client:
        for size, count in REQUESTS.items():
            messages = [invent_request(size, kinds, random) for _ in range(count)]
            requests = [to_request(message) for message in messages]
            pairs = [[(each.query, candidate_text(candidate)) for candidate in each.candidates] for each in requests]
            joint = {"pairwise_mode": pb.PAIRWISE_MODE_JOINT}
            work = {
                PEER: (lambda each: peer.predict(each, show_progress_bar=False), pairs),
                "gRPC, default two stages": (client.rerank, messages),
                "gRPC, pointwise only": (client.rerank, varied(messages, pairwise_mode=pb.PAIRWISE_MODE_NONE)),
                "gRPC, joint pairs, half matrix": (client.rerank, varied(messages, **joint)),
                "gRPC, joint pairs, full matrix": (client.rerank, varied(messages, **joint, full_matrix=True)),
                "library, default two stages": (reranker.rerank, requests),
                "library, not quantized": (unquantized.rerank, requests),
            }
            for function, inputs in work.values() if not rows else ():
                function(inputs[0])  # warm up
            timings = time_in_turns(work)
            for name, timing in timings.items():
                rows.setdefault(name, [name]).extend([timing.median_ms, timings[PEER].median_ms / timing.median_ms])
            rows.setdefault(COMMAND, [COMMAND]).extend([command_line_ms(bench, messages[0]), ""])
    header = ["", *(cell for size in REQUESTS for cell in (f"{size:,} candidates", "speed-up"))]
    print_table("Medians in ms:", header, rows.values())
