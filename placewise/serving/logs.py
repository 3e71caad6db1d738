"""Structured logs on stderr: readable on a terminal, JSON lines anywhere else."""

import sys

import structlog
from structlog import processors

from placewise.errors import PlacewiseError


def configure_logs(level: str) -> None:
    structlog.configure(
        processors=[
            processors.add_log_level,
            processors.TimeStamper(fmt="iso"),
            processors.format_exc_info,  # a plain traceback: a rich one would print locals, which hold users' phrases
            structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        # One write for a line and its end, since a gateway's workers share the stream.
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )


class Complaint:
    """Logs why something that is tried again and again fails, once for each new reason."""

    def __init__(self, event: str) -> None:
        self._event, self.problem = event, ""

    def make(self, error: Exception) -> None:
        if str(error) != self.problem:
            unexpected = not isinstance(error, PlacewiseError | OSError)
            structlog.get_logger().error(self._event, problem=str(error), exc_info=unexpected and error)
        self.problem = str(error)

    def withdraw(self) -> None:
        self.problem = ""
