import socket

import pytest
import trustme

from placewise.admin import AdminClient
from placewise.channels import Tls
from placewise.client import Client
from placewise.errors import PlacewiseError, ServerError, UnauthenticatedError
from placewise.serving import access
from placewise.settings import Settings
from placewise_gateway import forwarding
from placewise_gateway.server import Gateway
from placewise_indexer.server import IndexerServer
from tests.waiting import eventually

GHENT = "geonames:2797656"


@pytest.fixture
def identity(tmp_path):
    """A CA, and a certificate from it, as settings."""

    def issue(name):
        authority = trustme.CA()
        files = {part: tmp_path / f"{name}-{part}.pem" for part in ("ca", "cert", "key")}
        leaf = authority.issue_cert("127.0.0.1")
        for part, pem in (("ca", authority.cert_pem), ("cert", leaf.cert_chain_pems[0]), ("key", leaf.private_key_pem)):
            pem.write_to_path(files[part])
        return Tls(**files)

    return issue


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("127.0.0.1", True),
        ("[::1]", True),
        ("localhost", True),
        ("0.0.0.0", False),
        ("::", False),
        ("192.0.2.1", False),
    ],
)
def test_loopback_is_told_from_the_rest(host, expected):
    assert access.is_loopback(host) == expected


@pytest.mark.parametrize("token", [None, " "])
def test_an_indexer_off_loopback_does_not_start_without_a_token(tmp_path, token):
    with pytest.raises(PlacewiseError, match="PLACEWISE_ADMIN_TOKEN"):
        IndexerServer(Settings(home=tmp_path / "home", host="0.0.0.0", indexer_port=0, admin_token=token), public=True)
    assert not (tmp_path / "home").exists()


def test_a_gateway_off_loopback_forwards_nothing_without_a_token(own_home, monkeypatch):
    monkeypatch.setattr(forwarding, "is_loopback", lambda _: False)  # so that the test itself stays on loopback
    gateway = Gateway(Settings(home=own_home, port=0), forwards_admin=True)
    with AdminClient(gateway.address) as admin, pytest.raises(UnauthenticatedError, match="admin calls are off"):
        admin.list_releases()
    gateway.stop()


def test_every_way_in_asks_for_its_token(own_home):
    settings = Settings(home=own_home, port=0, indexer_port=0, admin_token="admin secret", watch_token="watch secret")
    indexer, gateway = IndexerServer(settings, public=True), Gateway(settings, forwards_admin=True)
    door = (own_home / "indexer.address").read_text().split()[0]
    assert (own_home / "indexer.address").stat().st_mode & 0o077 == 0
    for address in (indexer.address, gateway.address, door):
        for token in (None, "wrong", "watch secret"):
            with AdminClient(address, token) as admin:
                with pytest.raises(UnauthenticatedError):
                    admin.add_alias(GHENT, "Zzyxville")
                with pytest.raises(UnauthenticatedError):
                    list(admin.compare_releases())
    for revision, address in enumerate((indexer.address, gateway.address), start=1):
        with AdminClient(address, "admin secret") as admin:
            assert admin.add_alias(GHENT, f"Zzyxville {revision}").revision == revision
    gateway.stop()
    indexer.stop()


def test_mutual_tls_on_both_servers_and_between_them(own_home, identity):
    ours, theirs = identity("ours"), identity("theirs")
    files = {"tls_ca": ours.ca, "tls_client_ca": ours.ca, "tls_cert": ours.cert, "tls_key": ours.key}
    indexer = IndexerServer(
        Settings(home=own_home, indexer_port=0, admin_token="a", watch_token="w", **files), public=True
    )
    gateway = Gateway(
        Settings(home=own_home, port=0, indexer_address=indexer.address, watch_token="w", poll_interval_s=3600, **files)
    )
    for tls in (None, Tls(ours.ca), theirs._replace(ca=ours.ca), ours._replace(ca=theirs.ca)):
        with Client(gateway.address, tls=tls) as client, pytest.raises(ServerError, match="UNAVAILABLE"):
            client.get_info()
        with AdminClient(indexer.address, "a", tls=tls) as admin, pytest.raises(ServerError, match="UNAVAILABLE"):
            admin.add_alias(GHENT, "Zzyxville")
    with Client(gateway.address, tls=ours) as client, AdminClient(indexer.address, "a", tls=ours) as admin:
        admin.add_alias(GHENT, "Zzyxville")
        eventually(lambda: client.standardize("Zzyxville").filter_ids == [GHENT])  # only the stream can have told it
    gateway.stop()
    indexer.stop()


def test_a_loopback_call_never_goes_through_a_proxy(own_home, monkeypatch):
    indexer = IndexerServer(Settings(home=own_home, indexer_port=0), public=True)
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_grpc_proxy", "example.invalid")
        with AdminClient(indexer.address, timeout_s=10) as admin:
            assert admin.list_releases().releases
    indexer.stop()


def test_tls_files_that_cannot_work_are_named(identity):
    ours, theirs = identity("ours"), identity("theirs")
    with pytest.raises(PlacewiseError, match="go together"):
        Client("127.0.0.1:1", tls=Tls(cert=ours.cert))
    with pytest.raises(PlacewiseError, match="needs both"):
        access.server_credentials(Settings(tls_client_ca=ours.ca))
    with pytest.raises(PlacewiseError, match="not a certificate, its key"):
        access.server_credentials(Settings(tls_cert=ours.cert, tls_key=theirs.key))
