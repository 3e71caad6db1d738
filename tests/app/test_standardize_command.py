import json
import os
import subprocess
import sys
from select import select

import pytest
from google.protobuf.json_format import Parse
from hypothesis import given, settings
from hypothesis import strategies as st

from placewise.v1.place_service_pb2 import StandardizeResponse
from placewise_app.answering.json_lines import json_line
from placewise_app.commands.options import message_dict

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
        (["--input", "people.CSV"], "give --column"),
        (["--input", "people.csv", "--column", "location"], "give all of"),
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


def test_a_revision_that_the_home_lacks_is_refused(placewise):
    result = placewise("standardize", "Boston", "--min-revision", 9)
    assert (result.returncode, result.stdout) == (1, "")
    assert "revision 0, not 9" in result.stderr


def test_a_pipe_gets_each_answer_before_its_next_line(address):
    command = [sys.executable, "-m", "placewise_app", "standardize", "--input", "-", "--json", "--server", address]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for sent, expected in ((b"Boston MA\nK\xc3", BOSTON), (b"\xb6ln\n", "geonames:2886242")):
            os.write(process.stdin.fileno(), sent)
            assert select([process.stdout], [], [], 60)[0]
            assert json.loads(process.stdout.readline())["filter_ids"] == [expected]


def test_workers_keep_the_lines_in_order(placewise, tmp_path):
    lines = ["Boston MA" if number % 97 == 0 else "" for number in range(6000)]
    (tmp_path / "lines.txt").write_text("\n".join(lines) + "\n")
    result = placewise("standardize", "--input", tmp_path / "lines.txt", "--json", "--workers", 2)
    assert [BOSTON in answer for answer in result.stdout.splitlines()] == list(map(bool, lines))


def test_a_backfill_takes_the_options_with_or_without_a_server(placewise, address, tmp_path):
    source, outputs = tmp_path / "people.csv", [tmp_path / "local.csv", tmp_path / "served.csv"]
    source.write_text("id,Town\n007,Germany\n008,Boston MA\n")
    options = ["--input", source, "--column", "town", "--country", "DE", "--language", "de", "--prefix", "home"]
    for output, more in zip(outputs, ([], ["--server", address]), strict=True):
        result = placewise("standardize", *options, "--output", output, *more)
        assert (result.returncode, result.stdout) == (0, "")
        assert "100%" in result.stderr
    local, served = (output.read_text(encoding="utf-8") for output in outputs)
    assert local == served
    assert local.startswith("id,Town,home_id,home_name,")
    assert "007,Germany,geonames:2921044,Deutschland," in local
    assert BOSTON not in local


def values(field):
    """For any field of the contract, so that one added later is covered."""
    if field.message_type and field.message_type.GetOptions().map_entry:
        return st.dictionaries(*map(values, field.message_type.fields), max_size=2)
    if field.message_type:
        value = messages(field.message_type)
    else:
        value = {
            field.CPPTYPE_STRING: st.text('a"\\\n\0é\u2028😀', max_size=3),
            field.CPPTYPE_BOOL: st.booleans(),
            field.CPPTYPE_DOUBLE: st.floats(-180, 180),
            field.CPPTYPE_FLOAT: st.floats(-8, 8, width=32),
            field.CPPTYPE_INT64: st.integers(0, 2**63 - 1),
        }.get(field.cpp_type, st.integers(0, 8))
    return st.lists(value, max_size=2) if field.is_repeated else value


def messages(descriptor):
    fields = {field.name: values(field) for field in descriptor.fields}
    always = {name: fields.pop(name) for name in ("place", "matches") if name in fields}
    return st.fixed_dictionaries(always, optional=fields)


@settings(max_examples=80)
@given(messages(StandardizeResponse.DESCRIPTOR))
def test_the_quick_json_is_protobufs(fields):
    response = StandardizeResponse(**fields)
    assert json.loads(json_line(response)) == message_dict(response)
