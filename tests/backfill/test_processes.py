"""The real command, stopped while its workers run."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest


@pytest.mark.parametrize("ending", ["ctrl-c", "terminate", "kill", "worker dies"])
def test_no_worker_or_half_file_is_left(address, tmp_path, ending):
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text("location\n" + "".join(f"Bostonn {number}\n" for number in range(20_000)))
    output.write_text("before")
    options = ["--input", source, "--column", "location", "--output", output, "--workers", "2", "--server", address]
    with subprocess.Popen(
        [sys.executable, "-m", "placewise_app", "standardize", *options],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as command:
        while len(workers := psutil.Process(command.pid).children()) < 2:
            assert command.poll() is None
            time.sleep(0.01)
        time.sleep(0.05)
        stop = {
            "ctrl-c": lambda: os.killpg(command.pid, signal.SIGINT),
            "terminate": command.terminate,
            "kill": command.kill,
            "worker dies": workers[0].kill,
        }
        stop[ending]()
        errors = command.communicate(timeout=60)[1]  # the workers share the pipe, so this waits for them too
    assert command.returncode != 0
    assert "Traceback" not in errors
    assert ("a worker process ended" in errors) == (ending == "worker dies")
    assert output.read_text() == "before"
    assert ending == "kill" or set(tmp_path.iterdir()) == {source, output}
