import shutil

import pytest

from placewise.client import Client, standardize_request
from placewise.errors import PlacewiseError, UnavailableError
from placewise.release.home import Home
from placewise.settings import Settings
from placewise_app.embedded import open_admin, open_follower
from placewise_gateway.server import Gateway
from placewise_indexer import publisher
from placewise_indexer.server import IndexerServer
from tests.waiting import eventually

GHENT = "geonames:2797656"
NEVER_S = 3600


def test_a_caller_with_a_revision_need_not_wait_for_the_next_poll(own_home):
    gateway = Gateway(Settings(home=own_home, port=0, poll_interval_s=NEVER_S))
    with open_admin(Settings(home=own_home)) as admin, Client(gateway.address) as client:
        revision = admin.add_alias(GHENT, "Zzyxville").revision
        assert client.standardize(standardize_request("Zzyxville", min_edit_revision=revision)).filter_ids == [GHENT]
        with pytest.raises(UnavailableError, match="has reached 1"):
            client.standardize(standardize_request("Zzyxville", min_edit_revision=revision + 1))
    gateway.stop()


def test_the_indexers_stream_brings_news_without_polling(own_home):
    indexer = IndexerServer(Settings(home=own_home), public=False)
    gateway = Gateway(Settings(home=own_home, port=0, poll_interval_s=NEVER_S))
    with open_admin(Settings(home=own_home)) as admin, Client(gateway.address) as client:
        for alias in ("Zzyxville", "Qwoptown"):
            revision = admin.add_alias(GHENT, alias).revision
            eventually(lambda revision=revision: client.get_info().edit_revision == revision)
    gateway.stop()
    indexer.stop()


def test_a_gateway_keeps_its_release_while_the_new_one_is_damaged(own_home, refresh_small):
    follower = open_follower(Settings(home=own_home))
    (refresh_small(own_home) / "place.name.npy").write_bytes(b"")
    with pytest.raises(PlacewiseError, match="damaged"):
        follower.catch_up()
    assert follower.standardizer.standardize("Ghent").filter_ids == [GHENT]


@pytest.mark.parametrize("scheme", ["file", "memory"])
def test_a_gateway_needs_nothing_but_the_storage(own_home, tmp_path, refresh_small, scheme, monkeypatch):
    monkeypatch.setattr(publisher, "MOST_SEGMENTS", 2)
    storage = f"{scheme}://{tmp_path}/bucket"
    writer, reader = (
        Settings(home=own_home, storage=storage, prune_grace_h=0),
        Settings(home=tmp_path / "pod", storage=storage),
    )
    first, *later = Home(own_home).current(), refresh_small(own_home), refresh_small(own_home)
    with open_admin(writer) as admin:
        admin.rollback(first.name)
        follower = open_follower(reader)
        for release, alias in zip([first, *later], ["Zzyxville", "Qwoptown", "Vrukburg"], strict=True):
            admin.rollback(release.name)
            admin.add_alias(GHENT, alias)
            admin.add_alias(GHENT, f"{alias} Quay")
            follower.catch_up()
            answer = follower.standardizer.standardize(alias)
            assert (answer.filter_ids, answer.release_id) == ([GHENT], release.name)
        admin.prune(1)
    assert [path.name for path in Home(tmp_path / "pod/copy").stored()] == [path.name for path in later]
    if scheme == "file":
        assert [path.name for path in (tmp_path / "bucket/releases").iterdir()] == [later[-1].name]

    with pytest.raises(PlacewiseError, match="runs with PLACEWISE_STORAGE"), open_admin(Settings(home=own_home)):
        pass
    with pytest.raises(PlacewiseError, match="runs with PLACEWISE_STORAGE"):
        IndexerServer(Settings(home=own_home), public=False)

    shutil.rmtree(own_home)
    fresh = open_follower(reader.model_copy(update={"home": tmp_path / "another pod"})).standardizer
    assert fresh.standardize("Zzyxville").filter_ids == [GHENT]
    with pytest.raises(PlacewiseError, match="belongs to another indexer"), open_admin(reader):
        pass
    with pytest.raises(PlacewiseError, match="Gateways have been given 6 edits"):
        IndexerServer(writer.model_copy(update={"indexer_port": 0}), public=True)
