"""Sources by URL."""

import threading
import traceback
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer

import fsspec
import pytest

from placewise.errors import PlacewiseError
from placewise_indexer.inputs import Inputs
from placewise_indexer.sources.fetching import reference
from tests.indexer.building import build, places_of, write

SECRET = "hunter2"


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            allowed = self.headers["Authorization"] == f"Basic {b64encode(f'me:{SECRET}'.encode()).decode()}"
            self.send_response(200 if allowed else 403)
            self.end_headers()
            self.wfile.write(server.text.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.text, server.host = "id,name\n1,Alpha\n", f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_url_is_fetched_anew_and_its_secrets_are_not_kept(server, tmp_path, caplog):
    caplog.set_level("INFO")
    url = f"http://me:{SECRET}@{server.host}/places?format=csv&token={SECRET}"
    first = build(tmp_path, url).folder
    assert build(tmp_path, url, unless_like=[first]) is None
    server.text += "2,Beta\n"
    assert places_of(build(tmp_path, url, unless_like=[first])).get("2").name == "Beta"

    assert not any(SECRET.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert SECRET not in caplog.text
    with pytest.raises(PlacewiseError, match=r"lacks its secret.*PLACEWISE_SOURCES"):
        build(tmp_path, *Inputs().or_kept_in(first).sources)


@pytest.mark.parametrize(
    ("url", "text", "message"),
    [
        ("http://{host}/a?key={secret}", "", "HTTP 403"),
        ("http://me:{secret}@{host}/a", "id,name\n1,\n", "line 2"),
        ("http://me:{secret}@127.0.0.1:port/a", "", "could not be fetched"),
        ("memory://me:{secret}@nothing/a", "", "could not be fetched"),
    ],
)
def test_a_failure_names_the_url_without_its_secret(server, tmp_path, url, text, message):
    server.text = text
    with pytest.raises(PlacewiseError, match=message) as raised:
        build(tmp_path, url.format(host=server.host, secret=SECRET))
    assert SECRET not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("s3://bucket/a.csv", "s3://bucket/a.csv"),
        ("https://token@host/a#key", "https://***@host/a#***"),
        ("zip://a.csv::s3://key:se/cr@et@bucket/a.zip", "zip://a.csv::s3://***@bucket/a.zip"),
        ("https://host:8443/a?key=se@cret&b=c", "https://***"),
        ("https://host/repo@main/a?format=csv&sig=x", "https://host/repo@main/a?format=csv&***"),
    ],
)
def test_what_is_kept_of_a_url(url, kept):
    assert reference(url) == kept


def test_a_folder_that_fsspec_opens_and_a_relative_path_are_kept_by_reference(tmp_path, monkeypatch):
    fsspec.filesystem("memory").pipe({"/parts/a.csv": b"id,name\n1,Alpha\n", "/parts/_SUCCESS": b""})
    monkeypatch.chdir(tmp_path)
    built = build(tmp_path, "memory://parts", write(tmp_path / "b.csv", "id,name,parent\n2,Beta,1\n").name)
    assert places_of(built).get("2").display_name == "Beta, Alpha"
    assert Inputs().or_kept_in(built.folder).sources == ["memory://parts", str(tmp_path / "b.csv")]
