"""Run as a script by test_crashes.py: an indexer's work, broken off at each point in turn, each time in a fork."""

import errno
import gc
import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

from placewise.errors import PlacewiseError
from placewise.release.home import Home
from placewise.settings import Settings
from placewise.v1.index_service_pb2 import AliasEdit
from placewise_app.embedded import open_admin, open_standardizer
from placewise_indexer import edit_log, index_service, publisher, refresh  # noqa: F401 (so that no fork imports them)
from placewise_indexer.build import Built

GHENT = "geonames:2797656"
WORDS = ["Zzyxa", "Zzyxb", "Zzyxc", "Zzyxd", "Zzyxe"]
FINISHED = 3


def work(settings, acknowledge):
    """Edits that merge segments, a refresh, an import, a rollback and a pruning."""
    with open_admin(settings) as admin:
        for word in WORDS[:3]:
            acknowledge(admin.add_alias(GHENT, word).revision)
        admin.refresh()
        acknowledge(admin.import_alias_edits(AliasEdit(place_id=GHENT, alias=word) for word in WORDS[3:]).revision)
        admin.rollback()
        admin.rollback(admin.list_releases().releases[0].id)
        admin.prune(1)


def check(settings, acknowledged):
    """As a gateway would start with the indexer down, and again once the indexer has been back."""

    def served():
        snapshot = open_standardizer(settings).snapshot
        assert [bool(snapshot.entries(word.lower())) for word in WORDS] == [at < snapshot.revision for at in range(5)]
        assert snapshot.revision != 4, "half of an import"
        return snapshot.revision

    assert served() >= acknowledged
    with open_admin(settings) as admin:
        admin.rollback(Home(settings.home).current().name)
        assert served() == len(list(admin.list_alias_edits())) >= acknowledged


def break_at(point, fault):
    """Before each change to a file, and on both sides of each commit."""
    points = itertools.count()

    def passing():
        if next(points) == point:
            fault()

    def audit(event, arguments):
        if event in ("os.rename", "os.remove") or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            path = str(arguments[0])
            if not path.endswith((".npy", ".tsv", ".lock")) or path.endswith("place.id.npy"):  # one stands for all
                passing()

    append = edit_log.EditLog.append
    edit_log.EditLog.append = lambda *arguments: (passing(), append(*arguments), passing())
    sys.addaudithook(audit)
    return lambda: next(points) <= point


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def no_space():
    raise OSError(errno.ENOSPC, "No space left on device")


def at_every_point(original, folder, fault, step):
    for point in itertools.count(step=step):
        settings = Settings(home=shutil.copytree(original, folder / "home"), prune_grace_h=0)
        reading, writing = os.pipe()
        if not (child := os.fork()):
            never_reached = break_at(point, fault)
            try:
                work(settings, lambda revision, pipe=writing: os.write(pipe, bytes([revision])))
            except (OSError, PlacewiseError):
                assert not never_reached()
            os._exit(FINISHED if never_reached() else 0)
        os.close(writing)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, FINISHED, -signal.SIGKILL)
        check(settings, max(os.read(reading, 100), default=0))
        os.close(reading)
        shutil.rmtree(settings.home)
        if status == FINISHED:
            return point


def on_a_small_disk(original, folder):
    """`folder` is a file system of its own. The work gets a little more room each time, until it has enough."""
    for failures, room in enumerate(int(4096 * 1.7**step) for step in itertools.count()):
        settings, acknowledged = Settings(home=shutil.copytree(original, folder / "home"), prune_grace_h=0), [0]
        gc.collect()  # or the last turn's mapped files would give their room back midway
        with (folder / "filler").open("wb") as filler:
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(folder).free - room)
        try:
            work(settings, acknowledged.append)
            return failures
        except OSError as error:
            assert "No space left" in str(error)
            assert open_standardizer(settings).snapshot.revision >= acknowledged[-1]
        (folder / "filler").unlink()
        check(settings, acknowledged[-1])
        shutil.rmtree(settings.home)


if __name__ == "__main__":
    mode, original, built, folder = sys.argv[1], *map(Path, sys.argv[2:])
    publisher.MOST_SEGMENTS = 2
    # The build has a process of its own, which the test with real servers kills. Here its files only arrive.
    refresh._build = lambda job, *_: Built(
        shutil.copytree(built, job["parent"] / built.name, copy_function=shutil.copyfile), 0, 0
    )
    if mode == "disk":
        print(on_a_small_disk(original, folder))
    else:
        print(at_every_point(original, folder, *{"kill": (kill, 1), "no space": (no_space, 3)}[mode]))
