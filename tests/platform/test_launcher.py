"""`make platform`, as a user runs it."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import psutil

from deploy.local.server import HOST, free_port
from placewise.client import Client
from tests.platform.traffic import CALLS, check


@contextmanager
def launched(folder, source, port=0):
    """Afterwards, nothing that it started is left."""
    environment = {
        "PLACEWISE_SOURCES": str(source),
        "PLACEWISE_STORAGE": str(folder / "elsewhere"),
        "PLACEWISE_BACKEND_TIMEOUT_S": "30",
        "LAUNCHED_IN": str(folder),
    }
    command = [sys.executable, "-m", "deploy.local", "--data", folder / "data", "--port", str(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | environment, **pipes) as launcher:
        try:
            yield launcher
        finally:
            launcher.kill()
    assert not psutil.wait_procs(started_in(folder), timeout=30)[1]


def started_in(folder):
    processes = psutil.process_iter(["environ"], ad_value={})
    return [each for each in processes if (each.info["environ"] or {}).get("LAUNCHED_IN") == str(folder)]


def test_it_serves_on_loopback_until_interrupted(small_source, tmp_path):
    with launched(tmp_path, small_source) as launcher:
        addresses = dict(launcher.stdout.readline().rsplit(maxsplit=1) for _ in range(5))
        assert list(addresses) == ["Triton", "Milvus", "indexer", "gateway 1", "gateway 2"]
        with Client(addresses["gateway 2"]) as client:
            for kind, call in CALLS.items():
                check(kind, call(client, refuse_degraded=True))
        sockets = [each for process in started_in(tmp_path) for each in process.net_connections()]
        assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.status == "LISTEN"} == {HOST}
        assert not (tmp_path / "elsewhere").exists()
        launcher.send_signal(signal.SIGINT)
        assert launcher.wait() == 0


def test_a_server_that_cannot_start_stops_the_others(small_source, tmp_path):
    port = free_port()
    with socket.create_server((HOST, port)), launched(tmp_path, small_source, port) as launcher:
        message = launcher.communicate()[1]
        assert launcher.returncode == 1
        assert "gateway 1 exited" in message
        assert "Traceback" not in message


def test_a_first_build_that_fails_stops_the_platform(tmp_path):
    with launched(tmp_path, tmp_path / "missing.csv") as launcher:
        message = launcher.communicate()[1]
        assert launcher.returncode == 1
        assert "could not build the first release" in message
        assert "missing.csv" in message
