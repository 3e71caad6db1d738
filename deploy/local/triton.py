"""A real tritonserver on loopback, without Docker or a GPU, from NVIDIA's `nvidia-pytriton` wheel. Linux only."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from placewise.errors import PlacewiseError
from placewise.inference.repository import export

TOOLS = Path(os.environ.get("PLATFORM_TOOLS") or Path(__file__).parents[2] / ".platform").absolute()
VENV = TOOLS / "triton"
PYTHON = "{}.{}".format(*sys.version_info)
SERVER = VENV / f"lib/python{PYTHON}/site-packages/pytriton/tritonserver"
# With numpy 2 this server loads, and returns empty tensors.
PACKAGES = ("nvidia-pytriton==0.7.0", "numpy==1.26.4", "onnxruntime==1.32.0")
START_S = 120


def install() -> None:
    """Once."""
    stub = SERVER / "backends/python/triton_python_backend_stub"
    TOOLS.mkdir(parents=True, exist_ok=True)
    with FileLock(TOOLS / "triton.lock"):
        if not stub.exists():
            print(f"Installing Triton in {VENV}", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
            subprocess.run([VENV / "bin/pip", "install", "--quiet", "--no-deps", *PACKAGES], check=True)
            shutil.copy(SERVER / "python_backend_stubs" / PYTHON / stub.name, stub)


class LocalTriton:
    """Serves `folder`/models, the CPU export, and picks up what is published there. It dies with this process."""

    def __init__(self, folder: Path, port: int = 0, *, instances: int | None = None, flags: Sequence[str] = ()) -> None:
        with socket.create_server(("127.0.0.1", port)) as probe:
            self._port = probe.getsockname()[1]
        self.address = f"127.0.0.1:{self._port}"
        self.repository, self.log = folder / "models", folder / "triton.log"
        self._backends, self._flags = folder / "backends", flags
        self._processes: list[subprocess.Popen[bytes]] = []
        install()
        export(self.repository, cpu=True, instances=instances)
        # A backend may be written in Python, so the configurations are the very ones that the native backend gets.
        shutil.rmtree(self._backends, ignore_errors=True)
        (self._backends / "onnxruntime").mkdir(parents=True)
        (self._backends / "python").symlink_to(SERVER / "backends/python")
        shutil.copyfile(Path(__file__).with_name("onnx_backend.py"), self._backends / "onnxruntime/model.py")

    def __enter__(self) -> "LocalTriton":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        return self._processes[0].pid

    def start(self) -> None:
        """Returns once the models are loaded: only then does Triton listen."""
        region = f"placewise_{uuid.uuid4().hex}_"
        command = [
            SERVER / "bin/tritonserver",
            f"--model-repository={self.repository}",
            f"--backend-directory={self._backends}",
            f"--backend-config=python,shm-region-prefix-name={region}",
            *("--model-control-mode=poll", "--repository-poll-secs=1"),
            *("--grpc-address=127.0.0.1", f"--grpc-port={self._port}", "--allow-http=false", "--allow-metrics=false"),
            *self._flags,
        ]
        environment = {"PATH": f"{VENV}/bin:{os.defpath}", "LD_LIBRARY_PATH": f"{sys.base_prefix}/lib"}
        environment["OPENBLAS_NUM_THREADS"] = "1"
        with self.log.open("ab") as log:
            server = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
        # The pipe closes however this process ends. Triton's models are processes too, and share memory with it.
        watch = f"read _; kill -9 -{server.pid} 2>/dev/null; rm -f /dev/shm/{region}*"
        self._processes = [server, subprocess.Popen(["sh", "-c", watch], stdin=subprocess.PIPE, start_new_session=True)]
        give_up = time.monotonic() + START_S
        while server.poll() is None and time.monotonic() < give_up:
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self._port)):
                return
            time.sleep(0.05)
        self.kill()
        raise PlacewiseError(f"Triton did not start:\n{self.log.read_text()[-4000:]}")

    def kill(self) -> None:
        """As a crash would."""
        for process in reversed(self._processes):
            process.communicate()
        self._processes = []

    def stop(self) -> None:
        """Triton keeps nothing, and its own shutdown takes seconds."""
        self.kill()

    def restart(self) -> None:
        self.kill()
        self.start()

    def pause(self) -> None:
        """It keeps its connections and answers nothing, until `resume`."""
        os.killpg(self.pid, signal.SIGSTOP)

    def resume(self) -> None:
        os.killpg(self.pid, signal.SIGCONT)
