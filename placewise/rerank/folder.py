"""The stored form of a trained reranker: one folder, which is also one version of a Triton model."""

from dataclasses import dataclass
from pathlib import Path

import orjson

from placewise.errors import PlacewiseError
from placewise.rerank.tokens import TokenLayout

# Raise this with any change to the files below, the descriptors or the features: a model is trained on all three.
FORMAT_VERSION = 1

MANIFEST = "manifest.json"
TOKENIZER = "tokenizer.json"
ENCODER = "model.onnx"  # the backbone that both stages share
POINTWISE = "pointwise.onnx"
LATENT_PAIR = "latent_pair.onnx"
JOINT_PAIR = "joint_pair.onnx"
TRAINING = "training.json"  # read only to train further
SERVED_FILES = (MANIFEST, TOKENIZER, ENCODER, POINTWISE, LATENT_PAIR, JOINT_PAIR)


@dataclass(frozen=True)
class Manifest:
    layout: TokenLayout
    activation_ranges: dict[str, tuple[float, float]]  # of each tensor that the int8 graph quantizes
    format_version: int = FORMAT_VERSION

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_bytes(orjson.dumps(self, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        if missing := [name for name in SERVED_FILES if not (folder / name).is_file()]:
            raise PlacewiseError(f"{folder} is not a reranker's folder: it lacks {', '.join(missing)}")
        try:
            fields = orjson.loads((folder / MANIFEST).read_bytes())
            if fields["format_version"] != FORMAT_VERSION:
                raise PlacewiseError(
                    f"{folder} has format {fields['format_version']} and this Placewise reads format {FORMAT_VERSION}: "
                    "use the version that trained it, or train it again"
                )
            return cls(TokenLayout(**fields["layout"]), fields["activation_ranges"])
        except (ValueError, KeyError, TypeError) as error:
            raise PlacewiseError(f"{folder / MANIFEST} is damaged: {error!r}") from error
