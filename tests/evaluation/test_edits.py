import json

from placewise.release.home import Home


def test_each_path_is_scored_and_nothing_is_stored(own_home, placewise):
    result = placewise("eval", "edits", "--json", "--limit", 200, home=own_home)
    report = json.loads(result.stdout)
    table, embedding, both = (report["paths"][path] for path in ("table", "embedding", "both"))
    assert report["before"]["recall_at_1"] < embedding["recall_at_1"] <= both["recall_at_1"]
    assert min(table["recall_at_1_by_alias"], both["recall_at_1_by_alias"]) >= 0.95
    assert both["canonical_recall_at_5_change"]["mean"] > -0.002
    assert not Home(own_home).log_file.exists()
