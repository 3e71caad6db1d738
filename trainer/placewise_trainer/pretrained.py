"""Loading a Hugging Face encoder, by name or path."""

from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from placewise.errors import PlacewiseError


def load_pretrained(name: str, layers: int = 0) -> tuple[Any, Any]:
    """The network in fp32, cut to its first `layers` unless that is 0, and its tokenizer."""
    try:
        config = AutoConfig.from_pretrained(name)
        config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
        return AutoModel.from_pretrained(name, config=config, dtype=torch.float32), AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise PlacewiseError(f"cannot load the backbone {name!r}: {error}") from error
