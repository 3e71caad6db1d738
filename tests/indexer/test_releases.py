import json
import threading

import pytest

from placewise.admin import AdminClient
from placewise.client import Client
from placewise.errors import NotFoundError, PlacewiseError
from placewise.release.home import Home
from placewise.settings import Settings
from placewise.v1.index_service_pb2 import CHANGE_KIND_ADDED, CHANGE_KIND_REMOVED
from placewise_app.embedded import open_admin
from placewise_gateway.server import Gateway
from placewise_indexer.server import IndexerServer
from tests.waiting import eventually

GHENT, BASTOGNE = "geonames:2797656", "geonames:2802583"


def without_bastogne(row):
    return row["id"] == BASTOGNE


def test_edits_outlive_refresh_and_rollback_even_while_their_place_is_gone(admin, resolve, source_without):
    [first] = admin.list_releases().releases
    admin.add_alias(BASTOGNE, "Nuts City")
    refreshed = admin.refresh([source_without(without_bastogne)])
    assert (refreshed.release.place_count, refreshed.vanished_place_count) == (first.place_count - 1, 1)
    assert refreshed.embedded_count < refreshed.reused_count / 100
    assert [(each.id, each.kind) for each in admin.compare_releases()] == [(BASTOGNE, CHANGE_KIND_REMOVED)]
    admin.add_alias(GHENT, "Zzyxville")
    assert [edit.alias for edit in admin.list_alias_edits(vanished_only=True)] == ["Nuts City"]
    assert (resolve("Nuts City"), resolve("Zzyxville")) == ([], [GHENT])

    assert admin.rollback().release.id == first.id
    assert (resolve("Nuts City"), resolve("Zzyxville")) == ([BASTOGNE], [GHENT])
    with pytest.raises(PlacewiseError, match="no release before"):
        admin.rollback()
    with pytest.raises(NotFoundError):
        admin.rollback("../releases")
    assert [(each.id, each.kind) for each in admin.compare_releases()] == [(BASTOGNE, CHANGE_KIND_ADDED)]

    # What follows a rollback is compared with, and goes back to, what was served and not what was rejected.
    assert admin.refresh([source_without(without_bastogne)], only_if_changed=True).vanished_place_count == 1
    assert [(each.id, each.kind) for each in admin.compare_releases()] == [(BASTOGNE, CHANGE_KIND_REMOVED)]
    assert admin.rollback().release.id == first.id


def test_the_gate_stops_a_truncated_source_and_one_that_breaks_labelled_phrases(own_home, source_without, tmp_path):
    phrases = tmp_path / "gate.jsonl"
    phrases.write_text(json.dumps({"query": "Bastogne", "accept": [BASTOGNE]}))
    with open_admin(Settings(home=own_home, gate_phrases=phrases)) as admin:
        before = [release.id for release in admin.list_releases().releases]
        with pytest.raises(PlacewiseError, match=r"failed the gate: of [\d,]+ places it drops"):
            admin.refresh([source_without(lambda row: row["population"] < 5000)])
        with pytest.raises(PlacewiseError, match=r"0 of 1 labelled phrases .* case 1"):
            admin.refresh([source_without(without_bastogne)])
        assert [release.id for release in admin.list_releases().releases] == before == [Home(own_home).current().name]
        assert list(Home(own_home).staging.iterdir()) == []
        assert admin.refresh([source_without(without_bastogne)], skip_gate=True).release.current


def test_a_refresh_replaces_a_damaged_release(admin, own_home, resolve):
    (Home(own_home).current() / "place.name.npy").write_bytes(b"")
    admin.refresh()
    assert resolve("Ghent") == [GHENT]


def test_the_schedule_follows_the_source_without_a_failed_call_and_leaves_a_rollback_alone(own_home, source_without):
    source = source_without(without_bastogne)
    settings = Settings(home=own_home, port=0, indexer_port=0, sources=[source], refresh_interval_h=1e-9)
    gateway, seen, done = Gateway(settings), [], threading.Event()

    def ask():
        with Client(gateway.address) as client:
            while not done.wait(0.005):
                seen.append(client.standardize("Gent").release_id)

    caller, first = threading.Thread(target=ask), Home(own_home).current().name
    caller.start()
    indexer = IndexerServer(settings, public=True)
    try:
        eventually(lambda: len(set(seen)) == 2)
        with AdminClient(indexer.address) as admin:
            eventually(lambda: succeeds(admin.rollback))
            looked = indexer._schedule.last_refresh()
            eventually(lambda: indexer._schedule.last_refresh() > looked)
            assert [release.current for release in admin.list_releases().releases] == [False, True]
        eventually(lambda: seen[-1] == first)
        assert caller.is_alive()
    finally:
        done.set()
        caller.join()
        indexer.stop()
        gateway.stop()


def succeeds(call):
    try:
        return call()
    except PlacewiseError:  # a refresh is under way
        return None


def test_pruning_spares_the_current_release_recent_ones_and_one_that_a_gateway_is_stuck_on(own_home, refresh_small):
    settings = Settings(home=own_home, port=0, indexer_port=0)
    stuck, middle, newest = Home(own_home).current().name, refresh_small(own_home).name, refresh_small(own_home).name
    with open_admin(settings) as admin:
        assert list(admin.prune(1).in_use_ids) == [stuck, middle]

    indexer = IndexerServer(settings.model_copy(update={"prune_grace_h": 0}), public=True)
    frozen = own_home.with_name("frozen")  # a gateway whose view of the storage has stopped
    frozen.mkdir()
    (frozen / "releases").symlink_to(Home(own_home).releases)
    Home(frozen).switch(Home(own_home).releases / stuck)
    gateway = Gateway(Settings(home=frozen, port=0, indexer_address=indexer.address))
    try:
        with AdminClient(indexer.address) as admin:
            eventually(lambda: list(admin.prune(1, validate_only=True).in_use_ids) == [stuck])
            assert list(admin.prune(1).pruned_ids) == [middle]
            gateway.stop()
            eventually(lambda: admin.prune(1).pruned_ids)
    finally:
        gateway.stop()
        indexer.stop()
    assert [path.name for path in Home(own_home).releases.iterdir()] == [newest]
