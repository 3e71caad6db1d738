import random
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil
import pytest

from placewise.admin import AdminClient
from placewise.errors import ServerError
from placewise.release.home import Home
from placewise.settings import Settings
from placewise_app.embedded import open_standardizer
from tests.servers import running
from tests.waiting import eventually

GHENT = "geonames:2797656"
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture(scope="module")
def faults(small_home, refresh_small, tmp_path_factory):
    built = refresh_small(tmp_path_factory.mktemp("built"))

    def run(mode, folder, *prefix):
        command = [*prefix, sys.executable, Path(__file__).with_name("faults.py"), mode, small_home, built, folder]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        return int(result.stdout)

    return run


@pytest.mark.parametrize("fault", ["kill", "no space"])
def test_a_fault_at_any_write_loses_no_acknowledged_edit_and_serves_no_partial_release(faults, tmp_path, fault):
    assert faults(fault, tmp_path) > 40


def test_nor_does_a_disk_that_really_fills(faults, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"], check=False).returncode:
        pytest.skip("needs Linux's user namespaces, to mount a small disk")
    mount = 'mount -t tmpfs -o size=64m tmpfs "$0" && exec "$@"'
    assert faults("disk", tmp_path, *OWN_MOUNTS, "sh", "-c", mount, tmp_path) > 12


def test_a_real_indexer_is_killed_during_edits_and_refreshes(own_home):
    chance, numbers, acknowledged = random.Random(0), count(), []

    def until_killed(work):
        with suppress(ServerError):
            while True:
                work()

    def edit(admin):
        alias = f"zzyx{next(numbers)}"
        admin.add_alias(GHENT, alias)
        acknowledged.append(alias)
        time.sleep(0.02)

    for turn in range(3):
        with running("indexer", own_home) as indexer, AdminClient(indexer.address) as admin:
            before, release = len(acknowledged), Home(own_home).current()
            works = admin.refresh, lambda admin=admin: edit(admin)
            threads = [threading.Thread(target=until_killed, args=[work]) for work in works]
            for thread in threads:
                thread.start()
            eventually(
                lambda before=before, release=release, turn=turn: (
                    acknowledged[before:] and (turn < 2 or Home(own_home).current() != release)
                )
            )
            time.sleep(chance.uniform(0, 1))
            builds = psutil.Process(indexer.process.pid).children()
            indexer.process.kill()
            for thread in threads:
                thread.join()
        eventually(lambda builds=builds: not any(map(is_working, builds)))
        snapshot = open_standardizer(Settings(home=own_home)).snapshot
        assert all(map(snapshot.entries, acknowledged))


def is_working(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
