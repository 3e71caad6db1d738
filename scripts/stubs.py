"""Generate placewise/v1 from proto/, or with --check fail if the committed stubs differ."""

import sys
import tempfile
from importlib.resources import files
from pathlib import Path

from grpc_tools import protoc

ROOT = Path(__file__).parents[1]


def generate(out: Path) -> None:
    protos = sorted(str(path) for path in (ROOT / "proto").rglob("*.proto"))
    includes = [f"-I{ROOT / 'proto'}", f"-I{files('grpc_tools') / '_proto'}"]
    outputs = [f"--{kind}_out={out}" for kind in ("python", "pyi", "grpc_python")]
    if protoc.main(["protoc", *includes, *outputs, *protos]):
        sys.exit("protoc failed")


def read_stubs(root: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in (root / "placewise/v1").glob("*_pb2*")}


if __name__ == "__main__":
    if "--check" not in sys.argv:
        generate(ROOT)
    else:
        with tempfile.TemporaryDirectory() as folder:
            generate(Path(folder))
            if read_stubs(Path(folder)) != read_stubs(ROOT):
                sys.exit("placewise/v1 does not match proto/: run `make stubs`")
