"""What the contract tests run against: `placewise serve`, or with TEST_PLATFORM set, the local platform."""

import os
from contextlib import ExitStack
from typing import NamedTuple

import pytest

from deploy.local.stack import running_stack
from placewise.admin import AdminClient
from placewise.client import Client
from tests.servers import running
from tests.small_source import write_small_source


class Addresses(NamedTuple):
    gateways: list[str]
    indexer: str


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_small_source(tmp_path_factory.mktemp("source") / "places.jsonl")


@pytest.fixture(scope="module")
def addresses(source, tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("contract"), {"sources": source, "backend_timeout_s": 30}
    with ExitStack() as held:
        if os.environ.get("TEST_PLATFORM"):
            stack = held.enter_context(running_stack(folder, **settings))
            yield Addresses([gateway.address for gateway in stack.gateways], stack.indexer.address)
        else:
            server = held.enter_context(running("serve", folder, **settings))
            yield Addresses([server.address], server.address)


@pytest.fixture(scope="module")
def client(addresses):
    with Client(addresses.gateways) as client:
        yield client


@pytest.fixture(scope="module")
def gateways(addresses):
    """A client for each."""
    with ExitStack() as stack:
        yield [stack.enter_context(Client(address)) for address in addresses.gateways]


@pytest.fixture(scope="module")
def index(addresses):
    with AdminClient(addresses.indexer) as index:
        yield index
