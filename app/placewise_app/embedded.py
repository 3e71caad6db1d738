"""Embedded mode: Standardize in this process, on a release that is built on first use."""

import subprocess
import sys

from placewise.errors import PlacewiseError
from placewise.release.home import Home
from placewise.settings import Settings
from placewise.standardize.standardizer import Standardizer


def open_standardizer(settings: Settings | None = None) -> Standardizer:
    """On the home folder's current release, which is built from the default gazetteer if there is none."""
    home = Home((settings or Settings()).home)
    if not home.current():
        print(f"First run: building the default release in {home.path}", file=sys.stderr)
        # In a process of its own, so that the build's memory goes back to the system.
        command = [sys.executable, "-m", "placewise_app", "index", "refresh", "--if-missing", "--home", str(home.path)]
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=False)
    if not (release := home.current()):
        raise PlacewiseError("The default release could not be built; the message above says why.")
    return Standardizer.open(release)
