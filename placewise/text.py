"""Text folding: the keys under which names are stored and phrases are looked up."""

import unicodedata
from enum import IntEnum

import regex
from anyascii import anyascii

# Raise this with any change to what the functions below return: releases store their output.
FOLDING_VERSION = 1

_PICTURES = regex.compile(r"[\p{So}\p{Extended_Pictographic}\p{Variation_Selector}\p{Me}]+")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cs}\x80-\x9f\ufffd¼-¾]+")  # with the debris of a wrongly decoded letter
_NOT_WORD = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_ASCII_PUNCTUATION = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_HAN = regex.compile(r"\p{Han}")
_ALPHABETIC = regex.compile(r"[\p{Cyrillic}\p{Greek}\p{Armenian}\p{Georgian}]")
_NOT_LATIN = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]")


class Script(IntEnum):
    """Writing systems, grouped by how much of a name survives transliteration."""

    LATIN = 0
    ALPHABETIC = 1
    HAN = 2
    OTHER = 3


def normalize(text: str) -> str:
    """NFKC, with emoji turned into separators first, since NFKC would spell some of them out ("™")."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", _PICTURES.sub("|", _INVISIBLE.sub("", text)))


def spelling(text: str) -> str:
    """The letters and digits as written, without case, spaces or punctuation: "São Paulo" is "sãopaulo"."""
    if text.isascii():
        return _ascii_key(text)
    return _NOT_WORD.sub("", normalize(text).casefold())


def transliterate(spelt: str) -> str:
    """A spelling in ASCII: "sãopaulo" is "saopaulo"."""
    return spelt if spelt.isascii() else _ascii_key(anyascii(spelt))


def unaccented(spelt: str) -> str:
    """A spelling without its accents. Other scripts stay, since nobody types their transliterations."""
    return transliterate(spelt) if script_of(spelt) is Script.LATIN else spelt


def fold(text: str) -> str:
    return transliterate(spelling(text))


def script_of(text: str) -> Script:
    if text.isascii() or not _NOT_LATIN.search(text):
        return Script.LATIN
    if _HAN.search(text):
        return Script.HAN
    return Script.ALPHABETIC if _ALPHABETIC.search(text) else Script.OTHER


def _ascii_key(text: str) -> str:
    return text.encode().translate(None, _ASCII_PUNCTUATION).decode().lower()
