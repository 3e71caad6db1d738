import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from placewise.errors import PlacewiseError

STATUSES = {
    '"Boston, MA"': "matched",
    '"K\\u00f6ln \\ud83d"': "matched",
    "null": "empty",
    "NaN": "empty",
    "12345678901234567890123": "numeric",
    "true": "not_text",
    '{"city": "}"}': "not_text",
}
VALUES = st.sampled_from(["1.10", "1e999", "-0", "9" * 5000, '"\\/\u2028}"', '[{"location": "Paris"}]'])


@settings(max_examples=40)
@given(
    rows=st.lists(st.tuples(VALUES, st.sampled_from(list(STATUSES))), min_size=1, max_size=5),
    end=st.sampled_from(["\n", " \r\n", "\n\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_every_byte_stays(filled, rows, end, mark):
    text = mark + "".join(f'{{"z":{value} , "Location": {cell}, "a": 1 }}{end}' for value, cell in rows) + "{ }"
    result = filled(text, ".jsonl")
    assert re.sub(r',?"place_id":.*?"place_other_ancestor_ids":\[]', "", result) == text
    records = [json.loads(line, parse_int=str) for line in result.removeprefix(mark).split("\n") if line]
    assert [record["place_status"] for record in records] == [*(STATUSES[cell] for _, cell in rows), "empty"]


def test_a_key_on_any_line_is_never_hidden(filled):
    first, last = map(json.loads, filled('{"location": "Köln"}\n{"place_name": "mine"}\n', ".jsonl").splitlines())
    assert (first["place2_id"], first["place2_ancestor_ids"][-1]) == ("geonames:2886242", "geonames:6255148")
    assert (last["place_name"], last["place2_name"]) == ("mine", None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"location": "a"}\n{"location": \n', "line 2 is not a JSON object"),
        ('[{"location": "a"}]', "line 1 is not a JSON object"),
        ("[" * 100_000, "line 1 is not a JSON object"),
        ('{"a": 1}\n{"town": 2}\n', "it has a, town"),
    ],
    ids=["cut", "array", "deep", "no column"],
)
def test_a_wrong_file_is_refused_with_the_cause(filled, text, message):
    with pytest.raises(PlacewiseError, match=message):
        filled(text, ".jsonl")
