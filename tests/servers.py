"""Placewise's servers as real processes."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from tempfile import NamedTemporaryFile
from types import SimpleNamespace

from tests.waiting import eventually


@contextmanager
def running(command, home, *, until="serving", **settings):
    """`placewise COMMAND` on a free port, with the fields of its log line `until`. Settings go in lower case."""
    environment = {name if name.isupper() else f"PLACEWISE_{name.upper()}": str(at) for name, at in settings.items()}
    environment = {**os.environ, "PLACEWISE_WORKERS": "1", **environment}
    arguments = [sys.executable, "-m", "placewise_app", command, "--port", "0", "--home", home]
    with NamedTemporaryFile("a") as log, subprocess.Popen(arguments, stderr=log, env=environment) as process:

        def text():
            with open(log.name) as file:  # noqa: PTH123
                return file.read()

        def events(name):
            assert process.poll() is None or name == "stopped", text()
            lines = [json.loads(line) for line in text().splitlines(keepends=True) if line.endswith("}\n")]
            return [line for line in lines if line["event"] == name]

        try:
            yield SimpleNamespace(**eventually(lambda: events(until))[0], process=process, log=text, events=events)
        finally:
            process.terminate()
