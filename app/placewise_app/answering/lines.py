"""Lines in bursts: a file is one burst, to be batched, while a pipe's ends whenever its writer pauses."""

import codecs
import io
import os
from collections.abc import Iterator
from select import PIPE_BUF, select


def bursts(descriptor: int, longest: int) -> Iterator[Iterator[str]]:
    """Only a burst's first read can wait. Lines are cut to `longest`, so that none can fill the memory."""
    lines = _lines(descriptor, longest)
    for first in lines:
        yield _until_pause(first, lines)


def _until_pause(line: str | None, lines: Iterator[str | None]) -> Iterator[str]:
    while line is not None:
        yield line
        line = next(lines, None)


def _lines(descriptor: int, longest: int) -> Iterator[str | None]:
    """With None before each read that would wait."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")(), translate=True)
    unfinished = ""
    while True:
        chunk = os.read(descriptor, 1 << 16)
        text = unfinished + decoder.decode(chunk, final=not chunk)
        *lines, unfinished = (line[:longest] for line in text.split("\n"))
        yield from lines
        if not chunk:
            break
        # A writer in full flow gets a moment to refill the pipe.
        if not select([descriptor], [], [], 0.02 * (len(chunk) >= PIPE_BUF))[0]:
            yield None
    if unfinished:
        yield unfinished
