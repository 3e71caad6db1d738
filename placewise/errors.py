"""Errors a caller can act on. The gateway turns them into status codes and the command line into messages."""


class PlacewiseError(Exception):
    """Its message says what went wrong and, where it can, what to do next."""


class InvalidArgumentError(PlacewiseError):
    """The request is wrong whatever the server's state."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(field, problem)
        self.field = field
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.field}: {self.problem}"


class NotFoundError(PlacewiseError):
    """No place has the id."""


class ReleaseError(PlacewiseError):
    """A release is missing, damaged or written by a newer version."""


class UnavailableError(PlacewiseError):
    """Something that the answer needs, such as Triton or Milvus, is down or too slow. It may work on another try."""


class ServerError(PlacewiseError):
    """A call failed for a reason other than its request. `code` is the gRPC status's name, such as UNAVAILABLE."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return ": ".join(self.args)


class ServerUnavailableError(ServerError, UnavailableError):
    """No server could be reached, or none could meet `min_edit_revision` or `refuse_degraded`."""


class DeadlineExceededError(ServerError):
    """No answer came within the timeout."""


class OverloadedError(ServerError):
    """The server has too many calls waiting. Slow down before trying again."""


class UnauthenticatedError(ServerError):
    """The token is missing or wrong."""
