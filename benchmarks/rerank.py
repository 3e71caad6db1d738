"""Rerank through gRPC, the library and the command line, beside sentence-transformers' CrossEncoder.

The peer scores each candidate's text, descriptors included, once. Every system may use all of this process's cores.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import orjson
import torch
from sentence_transformers import CrossEncoder

from benchmarks.harness import PLACEWISE, resident_mb, running, time_in_turns
from placewise.client import Client
from placewise.rerank.descriptors import candidate_text
from placewise.rerank.reranker import Reranker
from placewise.v1 import rerank_service_pb2 as pb
from placewise.wire.rerank import to_request
from placewise_app.commands.options import message_dict
from placewise_trainer.evaluation.rerank_baselines import ZERO_SHOT
from placewise_trainer.reranker.synthetic.kinds import Kind, written_kinds

REQUESTS = {50: 20, 1000: 3}  # by number of candidates
PEER = "CrossEncoder, scoring once"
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


def command_line_s(requests: Sequence[pb.RerankRequest]) -> float:
    with tempfile.TemporaryFile() as file:
        file.writelines(orjson.dumps(message_dict(each), option=orjson.OPT_APPEND_NEWLINE) for each in requests)
        file.seek(0)
        started = time.perf_counter()
        subprocess.run([*PLACEWISE, "rerank", "--input", "-", "--json"], stdin=file, capture_output=True, check=True)
        return time.perf_counter() - started


def main() -> None:
    kinds, random = list(written_kinds().values()), Random(0)
    peer, reranker, unquantized = CrossEncoder(ZERO_SHOT, device="cpu"), Reranker.open(), Reranker.open(int8=False)
    print(f"Rerank on {os.cpu_count()} cores; torch uses {torch.get_num_threads()} threads")
    with running() as server, Client(server.address) as client:
        for size, count in REQUESTS.items():
            messages = [invent_request(size, kinds, random) for _ in range(count)]
            requests = [to_request(message) for message in messages]
            pairs = [[(each.query, candidate_text(candidate)) for candidate in each.candidates] for each in requests]
            joint = {"pairwise_mode": pb.PAIRWISE_MODE_JOINT}
            work: dict[str, tuple[Callable[[Any], object], Sequence[Any]]] = {
                PEER: (lambda each: peer.predict(each, show_progress_bar=False), pairs),
                "gRPC, default two stages": (client.rerank, messages),
                "gRPC, pointwise only": (client.rerank, varied(messages, pairwise_mode=pb.PAIRWISE_MODE_NONE)),
                "gRPC, joint pairs, half matrix": (client.rerank, varied(messages, **joint)),
                "gRPC, joint pairs, full matrix": (client.rerank, varied(messages, **joint, full_matrix=True)),
                "library, default two stages": (reranker.rerank, requests),
                "library, not quantized": (unquantized.rerank, requests),
            }
            for function, inputs in work.values():
                function(inputs[0])  # warm up
            timings = time_in_turns(work)
            print(f"\n{size} candidates, {count} requests".ljust(35), "median ms   p95 ms   speed-up")
            for name, (median, p95, _) in timings.items():
                print(f"{name:<34}{median:10.1f}{p95:9.1f}{timings[PEER].median_ms / median:10.1f}x")
            print(
                f"command line: {command_line_s(messages[:1]):.2f} s for one, {command_line_s(messages):.2f} s for all"
            )
        print(
            f"\nserver: started in {server.start_s:.2f} s, {resident_mb(server.pid):.0f} MB resident after these calls"
        )


if __name__ == "__main__":
    main()
