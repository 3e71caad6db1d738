"""Derive the vocabulary's list of ordinary words: `python -m placewise_trainer.ranker.common_words`.

A cased WordPiece vocabulary lists whole words roughly by frequency. A word that ranks higher in lower case than
capitalized is an ordinary word, and the rest are names.
"""

import math
from collections import defaultdict

from tokenizers import Tokenizer

from placewise.standardize.vocabulary import SHIPPED

# The second is mostly other languages, where less of our traffic is.
SOURCES = {"google-bert/bert-base-cased": 1.0, "google-bert/bert-base-multilingual-cased": 0.5}
HEADER = f"""\
# Ordinary words: a commonness from 0 to 1, a tab, then the words. Written by placewise_trainer.ranker.common_words
# from the order of the vocabularies of {" and ".join(SOURCES)} (Google, Apache-2.0).
"""


def commonness(ranks: dict[str, int]) -> dict[str, float]:
    words = [
        word
        for word, rank in sorted(ranks.items(), key=lambda item: item[1])
        if len(word) > 1 and word.isascii() and word.isalpha() and word.islower()
        if rank < ranks.get(word.capitalize(), math.inf)
    ]
    return {word: 1 - 0.7 * math.log(1 + at / 100) / math.log(len(words) / 100) for at, word in enumerate(words)}


def main() -> None:
    levels: dict[str, float] = {}
    for name, weight in SOURCES.items():
        found = commonness(Tokenizer.from_pretrained(name).get_vocab())
        levels = {word: round(weight * level, 1) for word, level in found.items()} | levels
    by_level = defaultdict(list)
    for word, level in sorted(levels.items()):
        by_level[level].append(word)
    lines = [f"{level}\t{'|'.join(words)}\n" for level, words in sorted(by_level.items(), reverse=True)]
    (SHIPPED / "common_words.tsv").write_text(HEADER + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
