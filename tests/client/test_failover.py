"""Gateways that come and go."""

import socket
import socketserver
import struct
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from placewise.client import Client
from tests.servers import running
from tests.waiting import eventually


class Names(socketserver.UDPServer):
    """A DNS server that answers every name with `hosts`, as a cluster's does for a headless Service."""

    hosts = ()

    def finish_request(self, request, caller):
        query, connection = request
        question = query[12 : query.index(0, 12) + 5]
        hosts = self.hosts if question.endswith(b"\0\1\0\1") else ()  # type A
        records = b"".join(struct.pack("!3HIH4s", 0xC00C, 1, 1, 0, 4, socket.inet_aton(host)) for host in hosts)
        connection.sendto(query[:2] + struct.pack("!5H", 0x8180, 1, len(hosts), 0, 0) + question + records, caller)


@pytest.mark.skipif(sys.platform != "linux", reason="needs several loopback addresses")
def test_a_names_gateways_share_the_calls_and_a_replacement_is_found(scripted, call_until):
    first = scripted()
    port = first.address.partition(":")[2]
    second, third = (scripted(address=f"127.0.0.{last}:{port}") for last in (2, 3))
    with Names(("127.0.0.1", 0), None) as names:
        names.hosts = ["127.0.0.1", "127.0.0.2"]
        threading.Thread(target=names.serve_forever, args=[0.01], daemon=True).start()
        with Client(f"dns://127.0.0.1:{names.server_address[1]}/gateway.test.:{port}") as client:
            call_until(lambda: first.calls and second.calls, client)
            names.hosts = ["127.0.0.2", "127.0.0.3"]
            first.server.stop(0)
            call_until(lambda: third.calls, client)
        names.shutdown()


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_a_real_gateway_that_ends_under_load_fails_no_call(small_home, address, ending):
    """The two gateways have different releases, so each answer shows which gave it."""
    releases, over = [], threading.Event()

    def load():
        while not over.is_set():
            releases.append(client.standardize("Antwerp").release_id)

    with (
        running("gateway", small_home) as doomed,
        Client([address, doomed.address]) as client,
        ThreadPoolExecutor(8) as pool,
    ):
        callers = [pool.submit(load) for _ in range(8)]
        try:
            eventually(lambda: releases.count(doomed.release) > 20)
            (worker,) = psutil.Process(doomed.process.pid).children()
            for process in (doomed.process, worker):
                getattr(process, ending)()
            doomed.process.wait(60)
            releases.clear()
            eventually(lambda: len(releases) > 50 or any(caller.done() for caller in callers))
        finally:
            over.set()
    assert [caller.exception() for caller in callers] == [None] * 8
