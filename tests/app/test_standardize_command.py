import json

import pytest
from google.protobuf.json_format import Parse

from placewise.v1.place_service_pb2 import StandardizeResponse

BOSTON = "geonames:4930956"


def test_the_table_shows_the_phrase_as_text(placewise):
    result = placewise("standardize", "[bold]bostn ma[/bold]\x1b", "bostonn ma", "--explain")
    assert "[bold]bostn ma[/bold]" in result.stdout
    assert "\x1b" not in result.stdout
    assert all(text in result.stdout for text in (BOSTON, "Boston, Massachusetts, United States", "near boston"))


def test_a_line_out_for_each_line_in_with_or_without_a_server(placewise, address, client):
    lines = "\ufeffBoston\r\n\r\n" + "x" * 300 + "\nKöln\u2028"
    local = placewise("standardize", "--input", "-", "--json", stdin=lines)
    assert placewise("standardize", "--input", "-", "--json", "--server", address, stdin=lines).stdout == local.stdout
    answers = [json.loads(line) for line in local.stdout.splitlines()]
    assert [answer["filter_ids"] for answer in answers] == [[BOSTON], [], [], ["geonames:2886242"]]
    assert answers[2]["error"]["code"] == 3
    assert Parse(local.stdout.splitlines()[0], StandardizeResponse()) == client.standardize("Boston")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Boston", "--country", "ZZ"], "filter.region_codes"),
        (["Boston", "--type", "village"], "--type takes"),
        (["--input", "missing.txt"], "missing.txt"),
        ([], "either phrases or --input"),
    ],
)
def test_mistakes_get_a_message(placewise, address, arguments, message):
    result = placewise("standardize", *arguments, "--server", address)
    assert result.returncode != 0
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_file_in_another_encoding_is_refused(placewise, address, tmp_path):
    (tmp_path / "latin.txt").write_bytes("Köln\n".encode("cp1252"))
    result = placewise("standardize", "--input", tmp_path / "latin.txt", "--server", address)
    assert (result.returncode, result.stdout) == (1, "")
    assert "UTF-8" in result.stderr
