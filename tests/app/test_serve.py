import json
import shutil
import signal
import subprocess
import sys

from placewise.client import Client
from placewise.release.home import Home


def test_serve_listens_on_loopback_and_stops_cleanly(small_home, placewise):
    command = [sys.executable, "-m", "placewise_app", "serve", "--port", "0", "--home", small_home]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            host, port = json.loads(server.stderr.readline())["address"].split(":")
            assert host == "127.0.0.1"
            with Client(f"{host}:{port}") as client:
                assert client.standardize("Antwerp").filter_ids == ["geonames:2803138"]

            unbuilt = small_home.parent / "unbuilt"
            second = placewise("serve", "--port", port, home=unbuilt)
            assert second.returncode == 1
            assert "--port" in second.stderr
            assert not unbuilt.exists()  # refused before the long first build
        finally:
            server.send_signal(signal.SIGTERM)
        assert [json.loads(line)["event"] for line in server.stderr] == ["stopping", "stopped"]
    assert server.returncode == 0


def test_a_damaged_release_stops_start_up(small_home, placewise, tmp_path):
    home = shutil.copytree(small_home, tmp_path / "home")
    (Home(home).current() / "place.name.npy").write_bytes(b"")
    result = placewise("serve", "--port", 0, home=home)
    assert result.returncode == 1
    assert result.stderr.startswith("error: ")
    assert "placewise index refresh" in result.stderr
