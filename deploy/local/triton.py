"""A real tritonserver without Docker or a GPU, from NVIDIA's `nvidia-pytriton` wheel."""

import shutil
import sys
import uuid
from contextlib import suppress
from pathlib import Path

from deploy.local.server import HOST, Server, free_port, listens
from deploy.local.tools import installed
from placewise.inference.repository import export

# With numpy 2 this server loads, and returns empty tensors.
PACKAGES = ("nvidia-pytriton==0.7.0", "numpy==1.26.4", "onnxruntime==1.32.0")


class TritonServer(Server):
    """Serves the CPU export in `repository`, and picks up what is published there."""

    def __init__(self, folder: Path, *, instances: int | None = None) -> None:
        folder, venv, port = folder.absolute(), installed("triton", ["--no-deps", *PACKAGES]), free_port()
        [wheel] = venv.glob("lib/*/site-packages/pytriton/tritonserver")
        self.repository, region = folder / "models", f"placewise_{uuid.uuid4().hex}_"
        export(self.repository, cpu=True, instances=instances)
        command = [
            wheel / "bin/tritonserver",
            f"--model-repository={self.repository}",
            f"--backend-directory={_lay_out_backends(wheel, folder / 'backends')}",
            f"--backend-config=python,shm-region-prefix-name={region}",
            *("--model-control-mode=poll", "--repository-poll-secs=1"),
            *(f"--grpc-address={HOST}", f"--grpc-port={port}", "--allow-http=false", "--allow-metrics=false"),
        ]
        environment = {
            "PATH": f"{venv}/bin:/usr/bin:/bin",
            "PYTHONPATH": "",
            "LD_LIBRARY_PATH": f"{sys.base_prefix}/lib",
            "OPENBLAS_NUM_THREADS": "1",
        }
        # It listens only once its models are loaded. They are processes too, and share memory with it.
        super().__init__(
            "Triton", port, command, folder / "triton.log", listens, environment, f"rm -f /dev/shm/{region}*"
        )

    def stop(self, grace_s: float = 0) -> None:
        """Without grace by default: Triton keeps nothing, and its own shutdown takes seconds."""
        super().stop(grace_s)


def _lay_out_backends(wheel: Path, backends: Path) -> Path:
    """A backend may be written in Python, so the configurations are the very ones that the native backend gets."""
    stub = wheel / "python_backend_stubs" / "{}.{}".format(*sys.version_info) / "triton_python_backend_stub"
    with suppress(FileExistsError):  # it finds its libraries relative to itself, so it stays inside the wheel
        (wheel / "backends/python" / stub.name).hardlink_to(stub)
    shutil.rmtree(backends, ignore_errors=True)
    (backends / "onnxruntime").mkdir(parents=True)
    (backends / "python").symlink_to(wheel / "backends/python")
    shutil.copyfile(Path(__file__).with_name("onnx_backend.py"), backends / "onnxruntime/model.py")
    return backends
