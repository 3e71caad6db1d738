from tests.chat_server import server  # noqa: F401
