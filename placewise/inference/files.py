"""What can be learnt from an ONNX file without loading its weights, which may take gigabytes."""

import mmap
from collections.abc import Iterator
from pathlib import Path

from placewise.release.folder import checksum_of

_METADATA_FIELD = 14  # of ModelProto; each entry has a key in field 1 and a value in field 2


def fingerprint(path: Path) -> int:
    """The file's version number in Triton. It follows from the contents, so it means one model on every server."""
    return int(checksum_of(path), 16) >> 11  # 53 bits survive Triton's JSON in any language


def read_metadata(path: Path) -> dict[str, str]:
    """Protobuf's parser cannot skip a field, so this walks the outermost message."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        entries = [
            {part: data[text].decode() for part, text in _fields(data, entry)}
            for number, entry in _fields(data, slice(0, len(data)))
            if number == _METADATA_FIELD
        ]
    return {entry[1]: entry.get(2, "") for entry in entries}


def _fields(data: mmap.mmap, message: slice) -> Iterator[tuple[int, slice]]:
    """The number and bytes of each field that has a length. A model's other fields are all varints."""
    at = message.start
    while at < message.stop:
        tag, at = _varint(data, at)
        size, at = _varint(data, at)
        if tag & 7:
            yield tag >> 3, slice(at, at := at + size)


def _varint(data: mmap.mmap, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1
