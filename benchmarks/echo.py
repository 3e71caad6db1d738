"""A gRPC server that sends each request back: the floor for any call. It has the gateway's pool of threads."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc

from placewise.settings import Settings
from placewise.v1.place_service_pb2 import StandardizeRequest

COMMAND = [sys.executable, "-m", "benchmarks.echo"]
_CODEC = StandardizeRequest.FromString, StandardizeRequest.SerializeToString


def caller(channel: grpc.Channel) -> grpc.UnaryUnaryMultiCallable:
    return channel.unary_unary("/Echo/Echo", *reversed(_CODEC), _registered_method=True)  # as generated stubs do


if __name__ == "__main__":
    server = grpc.server(ThreadPoolExecutor(Settings().handler_threads))
    handler = grpc.unary_unary_rpc_method_handler(lambda request, _: request, *_CODEC)
    server.add_registered_method_handlers("Echo", {"Echo": handler})
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(json.dumps({"event": "serving", "address": f"127.0.0.1:{port}"}), file=sys.stderr, flush=True)
    server.wait_for_termination()
