"""Milvus Lite 2.5: Milvus's compiled search engine behind its gRPC API, with its data in one file."""

from pathlib import Path

from deploy.local.server import HOST, Server, free_port, listens
from deploy.local.tools import installed


def milvus_server(folder: Path) -> Server:
    [library] = installed("milvus", ["--no-deps", "milvus-lite==2.5.1"]).glob("lib/*/site-packages/milvus_lite/lib")
    folder.mkdir(parents=True, exist_ok=True)
    port = free_port()
    command = [library / "milvus", folder / "milvus.db", f"{HOST}:{port}", "ERROR"]
    return Server("Milvus", port, command, folder / "milvus.log", listens, {"LD_LIBRARY_PATH": str(library)})
