"""The servers' own virtual environments, installed once. Their dependencies conflict with Placewise's."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock


def tools_folder() -> Path:
    return Path(os.environ.get("PLATFORM_TOOLS") or Path(__file__).parents[2] / ".platform").absolute()


def installed(name: str, *installs: Sequence[str]) -> Path:
    """The environment's folder. Each of `installs` holds the arguments of one `pip install`."""
    folder = tools_folder() / name
    stamp, wanted = folder / "installed", repr([sys.version, *installs])
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not stamp.exists() or stamp.read_text() != wanted:
            print(f"Installing {name} in {folder}", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "venv", "--clear", "--without-pip", folder], check=True)
            for arguments in installs:
                pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "--disable-pip-version-check"]
                subprocess.run([*pip, "install", "--quiet", "--no-compile", *arguments], check=True)
            stamp.write_text(wanted)
    return folder
