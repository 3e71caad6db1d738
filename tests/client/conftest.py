import asyncio
import inspect
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context

import grpc
import pytest

from placewise.client import AsyncClient, Client


class Awaited:
    """An AsyncClient behind Client's interface, so that each test runs on both."""

    def __init__(self, *arguments, **options):
        async def connect():
            return AsyncClient(*arguments, **options)

        self._runner = asyncio.Runner()
        self._client = self._runner.run(connect())

    def __enter__(self):
        self._runner.run(self._client.__aenter__())
        return self

    def __exit__(self, *error):
        with self._runner:
            self._runner.run(self._client.__aexit__(*error))

    def __getattr__(self, name):
        def call(*arguments, **options):
            result = getattr(self._client, name)(*arguments, **options)
            return (
                self._items(result) if inspect.isasyncgen(result) else self._runner.run(result, context=copy_context())
            )

        return call

    def _items(self, items):
        async def following():
            return await anext(items, None)

        yield from iter(lambda: self._runner.run(following()), None)


@pytest.fixture(params=[Client, Awaited], ids=["blocking", "asyncio"])
def connect(request):
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(request.param(*arguments, **options))


class Scripted(grpc.GenericRpcHandler):
    """A gRPC server that notes each call, runs `script` on its context, and answers with an empty message."""

    def __init__(self, script=lambda context: None, address="127.0.0.1:0", credentials=None):
        self.calls = []
        self.script = script
        self.server = grpc.server(ThreadPoolExecutor(4), [self])
        port = (
            self.server.add_secure_port(address, credentials) if credentials else self.server.add_insecure_port(address)
        )
        self.address = f"127.0.0.1:{port}"
        self.server.start()

    def service(self, _):
        def answer(request, context):
            self.calls.append({"peer": context.peer(), **dict(context.invocation_metadata())})
            self.script(context)
            return b""

        return grpc.unary_unary_rpc_method_handler(answer)


@pytest.fixture
def scripted():
    def start(*arguments, **options):
        started = Scripted(*arguments, **options)
        stack.callback(started.server.stop, 0)
        return started

    with ExitStack() as stack:
        yield start


@pytest.fixture
def call_until():
    """A gateway gets calls only once its connection is up."""

    def call(condition, client):
        expires = time.monotonic() + 60
        while client.get_info() and not condition():
            assert time.monotonic() < expires
            time.sleep(0.005)

    return call
