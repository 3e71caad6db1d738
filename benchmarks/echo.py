"""A gRPC server that sends each request back: the floor for any call. It is set up like the gateway."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc

from placewise.settings import Settings
from placewise.v1.place_service_pb2 import StandardizeRequest

METHOD = "/Echo/Echo"
CODEC = StandardizeRequest.FromString, StandardizeRequest.SerializeToString

if __name__ == "__main__":
    server = grpc.server(ThreadPoolExecutor(Settings().handler_threads))
    handler = grpc.unary_unary_rpc_method_handler(lambda request, _: request, *CODEC)
    server.add_registered_method_handlers("Echo", {"Echo": handler})
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(json.dumps({"address": f"127.0.0.1:{port}"}), file=sys.stderr, flush=True)
    server.wait_for_termination()
