"""Candidate generation over made-up businesses: standardize the location, filter on it, then rerank.

placewise serve &
python examples/search_service.py &
curl 'http://127.0.0.1:8080/?query=tacos&location=greater+boston'
"""

import argparse
import csv
import json
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from placewise.client import Client
from placewise.errors import InvalidArgumentError, ServerError
from placewise.v1 import place_service_pb2 as pb
from placewise.v1.place_pb2 import PLACE_TYPE_CITY, PLACE_TYPE_METRO
from placewise.v1.rerank_service_pb2 import Candidate

BUSINESSES = Path(__file__).with_name("businesses.csv")
CANDIDATES, RESULTS = 50, 5


class Search:
    def __init__(self, client: Client, timeout_s: float) -> None:
        """Tags each business with its place and all that contain it, as a search engine's indexer would."""
        self._client, self._timeout_s = client, timeout_s
        with BUSINESSES.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        self._businesses = {row["id"]: to_candidate(row) for row in rows}
        self._tagged: dict[str, set[str]] = defaultdict(set)
        for row, place in zip(rows, client.batch_get_places(row["place_id"] for row in rows), strict=True):
            for tag in [place, *place.ancestors] if place else []:
                self._tagged[tag.id].add(row["id"])

    def search(self, query: str, location: str) -> dict[str, object]:
        where = self._standardize(location)
        places = [match.place for match in where.matches if match.place.id in where.filter_ids]

        # No match, and an undetermined answer, have no filter_ids: both search everywhere.
        ids = set().union(*(self._tagged.get(place.id, ()) for place in places)) if places else self._businesses
        # Most reviewed first, which is the order that stands if Rerank is degraded.
        candidates = sorted(map(self._businesses.get, ids), key=lambda each: -each.review_count)[:CANDIDATES]

        # Distance from the centre means something in one city or metro, but not in a state, nor among namesakes.
        is_local = len(places) == 1 and places[0].type in (PLACE_TYPE_CITY, PLACE_TYPE_METRO)
        origin = {"point": places[0].location} if is_local and places[0].HasField("location") else None
        ranked, unranked = self._rerank(query, candidates, origin)
        return {
            "results": [self._businesses[each].name for each in ranked],
            "searched_in": [place.display_name for place in places] or ["everywhere"],
            "ask_which_place": where.status == pb.MATCH_STATUS_AMBIGUOUS,
            "degraded": where.degraded or unranked,
        }

    def _standardize(self, location: str) -> pb.StandardizeResponse:
        try:
            return self._client.standardize(location, timeout_s=self._timeout_s)
        except ServerError:  # unreachable, overloaded or too slow: the search goes on without it
            return pb.StandardizeResponse(status=pb.MATCH_STATUS_UNDETERMINED, degraded=True)

    def _rerank(self, query: str, candidates: list[Candidate], origin: dict | None) -> tuple[list[str], bool]:
        """The best ids, and whether their order is degraded."""
        try:
            ranking = self._client.rerank(query, candidates, origin=origin, top_n=RESULTS, timeout_s=self._timeout_s)
        except ServerError:
            return [candidate.id for candidate in candidates[:RESULTS]], True
        return [result.id for result in ranking.results], ranking.degraded


def to_candidate(row: dict[str, str]) -> Candidate:
    return Candidate(
        id=row["id"],
        name=row["name"],
        categories=[row["category"]],
        location={"latitude": float(row["latitude"]), "longitude": float(row["longitude"])},
        rating=float(row["rating"]),
        review_count=int(row["review_count"]),
    )


def http_server(search: Search, port: int) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            asked = dict(parse_qsl(urlsplit(self.path).query))
            try:
                status, body = 200, search.search(asked.get("query", ""), asked.get("location", ""))
            except InvalidArgumentError as error:
                status, body = 400, {"error": str(error)}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Cache-Control", "no-store" if body.get("degraded") else "private, max-age=60")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode() + b"\n")

        def log_message(self, *_: object) -> None:
            """The default would log the searcher's location."""

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--server", default="127.0.0.1:50051", help="Placewise's address")
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--timeout", type=float, default=1.0, help="seconds for each call during a search")
    options = parser.parse_args()
    with Client(options.server) as client, http_server(Search(client, options.timeout), options.port) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
