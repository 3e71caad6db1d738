"""Embedded mode: working in this process on the home folder, whose first release is built on first use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import TYPE_CHECKING

from placewise.errors import PlacewiseError, ServerError
from placewise.release.home import Home
from placewise.settings import Settings

if TYPE_CHECKING:
    from placewise.admin import Admin, AdminClient
    from placewise.standardize.standardizer import Standardizer
    from placewise_gateway.following import Follower

_LOCK_WAIT_S = 0.1
_UNANSWERED = 30  # tries at a door before giving up


def open_follower(settings: Settings | None = None) -> "Follower":
    """Its `standardizer` has the current release and every edit so far, and `catch_up` brings the later ones."""
    from placewise_gateway.following import Follower

    settings = settings or Settings()
    if not settings.storage:
        ensure_release(settings)
    return Follower(settings)


def open_standardizer(settings: Settings | None = None) -> "Standardizer":
    """On the current release with every edit so far."""
    return open_follower(settings).standardizer


def ensure_release(settings: Settings) -> None:
    if not Home(settings.home).current():
        print(f"First run: building a release in {settings.home}", file=sys.stderr)
        with open_admin(settings) as admin:
            admin.refresh(only_if_changed=True)  # another process may have built it meanwhile


@contextmanager
def open_admin(settings: Settings | None = None) -> Iterator["Admin"]:
    """The home's indexer: the one that is running, or else one in this process while the block lasts."""
    settings = settings or Settings()
    home, unanswered = Home(settings.home), 0
    for attempt in count():
        if client := _knock(home):
            with client:
                yield client
            return

        from placewise.admin import Admin
        from placewise_indexer.index_service import IndexService
        from placewise_indexer.indexer import HomeTakenError, Indexer

        try:
            indexer = Indexer(settings, _LOCK_WAIT_S)
        except HomeTakenError as error:
            if (unanswered := unanswered + home.door_file.exists()) > _UNANSWERED:
                raise PlacewiseError(
                    f"{error} It cannot be reached from here: give its address with --server."
                ) from None
            if attempt == _UNANSWERED:
                print(f"Waiting for another command to finish with {home.path}", file=sys.stderr)
            continue
        try:
            with suppress(PlacewiseError, OSError):  # as any indexer does when it starts; the command reports its own
                indexer.repair()
            yield Admin(IndexService(indexer, shows_progress=True))
        finally:
            indexer.close()
        return


def _knock(home: Home) -> "AdminClient | None":
    from placewise.admin import AdminClient

    try:
        if not (door := home.door()):
            return None
        with AdminClient(*door, timeout_s=10) as probe:
            probe.list_releases()
    except ServerError:  # the indexer was killed, or is on another machine
        return None
    except PermissionError as error:
        raise PlacewiseError(f"Another user's indexer has {home.path}: give its address with --server.") from error
    return AdminClient(*door)
