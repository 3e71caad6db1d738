"""Placewise's servers as real processes."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from tempfile import NamedTemporaryFile
from types import SimpleNamespace


def eventually(check, timeout_s=60):
    """The check's first true result. The limit is only there to end a test that has failed."""
    expires = time.monotonic() + timeout_s
    while not (result := check()):
        assert time.monotonic() < expires, "it never happened"
        time.sleep(0.02)
    return result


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
