"""Structured logs on stderr: readable on a terminal, JSON lines anywhere else."""

import sys

import structlog
from structlog import processors


def configure_logs(level: str) -> None:
    structlog.configure(
        processors=[
            processors.add_log_level,
            processors.TimeStamper(fmt="iso"),
            processors.format_exc_info,  # a plain traceback: a rich one would print locals, which hold users' phrases
            structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )
