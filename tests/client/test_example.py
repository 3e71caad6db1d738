import runpy
import subprocess
import sys
from pathlib import Path

import grpc
import httpx
import pytest

from placewise.client import Client
from placewise.errors import UnavailableError
from placewise.vectors.faiss import FaissStore

EXAMPLE = Path(__file__).parents[2] / "examples/search_service.py"
Search = runpy.run_path(EXAMPLE)["Search"]


@pytest.fixture(scope="module")
def search(client):
    return Search(client, timeout_s=30).search


def test_the_service_runs(address):
    with subprocess.Popen(
        [sys.executable, EXAMPLE, "--server", address, "--port=0", "--timeout=30"], stdout=subprocess.PIPE, text=True
    ) as service:
        try:
            with httpx.Client(base_url=service.stdout.readline().strip(), timeout=60, trust_env=False) as http:
                found = http.get("/?query=flat+tire&location=greater+boston")
                refused = http.get("/?location=boston")
        finally:
            service.terminate()
    assert found.json()["results"][0] == "Make-Believe Tires"  # in Cambridge, which is tagged with Boston's metro
    assert (len(found.json()["results"]), found.headers["Cache-Control"]) == (4, "private, max-age=60")
    assert (refused.status_code, refused.json()) == (400, {"error": "query: must not be empty"})


def test_a_state_lets_in_its_cities_and_no_namesake(search):
    assert set(search("tacos", "Texas")["results"]) == {
        "Sample Street Tacos",
        "Hypothetical Beans",
        "Invented Auto Care",
    }


def test_an_ambiguous_place_is_searched_in_each_meaning(search):
    found = search("tacos", "Springfield")
    assert found["ask_which_place"]
    assert {"Made-Up Cantina", "Pretend Burritos"} <= set(found["results"])


def test_no_match_searches_everywhere(search):
    found = search("bakery", "Remote")
    assert (found["searched_in"], found["results"][0], found["degraded"]) == (
        ["everywhere"],
        "Dummy Data Bakery",
        False,
    )


def test_an_undetermined_place_is_marked_degraded(search, client, monkeypatch):
    def down(*_, **__):
        raise UnavailableError("the vector search is down")

    monkeypatch.setattr(FaissStore, "search", down)
    found = search("tacos", "Sprngfeild")
    assert (found["searched_in"], found["degraded"]) == (["everywhere"], True)
    with pytest.raises(UnavailableError, match="vector search is down"):
        client.standardize("Sprngfeild", refuse_degraded=True)


def test_the_search_goes_on_without_placewise(address, scripted):
    failing = scripted(lambda context: context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "as scripted"))
    with Client(address) as working, Client(failing.address) as overloaded:
        service = Search(working, timeout_s=30)
        service._client = overloaded
        found = service.search("tacos", "Boston")
    assert (found["results"][0], found["degraded"]) == ("Sample Street Tacos", True)
