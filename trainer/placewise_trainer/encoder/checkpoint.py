"""A run's folder: what it is a run of, its latest checkpoint, and its results."""

from dataclasses import asdict
from pathlib import Path

import orjson
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from placewise.errors import PlacewiseError
from placewise.release.folder import sync
from placewise_indexer.inputs import MODEL
from placewise_trainer.encoder.recipe import EncoderRecipe

FORMAT_VERSION = 1


class RunFolder:
    def __init__(self, path: Path, recipe: EncoderRecipe, gazetteer: str) -> None:
        """Refuses a folder that holds other work, which the run would overwrite."""
        self.path, self.model, self.probes = path, path / MODEL, path / "probes.json"
        self._checkpoint, self._record = path / "checkpoint.safetensors", path / "run.json"
        fields = {"format_version": FORMAT_VERSION, "gazetteer": gazetteer, "recipe": asdict(recipe)}
        self._identity = orjson.dumps(fields, option=orjson.OPT_INDENT_2)
        if any(file.exists() for file in (self._checkpoint, self.model, self.probes)) and not (
            self._record.exists() and self._record.read_bytes() == self._identity
        ):
            raise PlacewiseError(f"{path} holds an encoder of another recipe or gazetteer; choose another folder")

    def claim(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        self.write(self._record, self._identity)

    def write(self, file: Path, content: bytes) -> None:
        file.with_suffix(".partial").write_bytes(content)
        self.commit(file)

    def commit(self, file: Path) -> None:
        """Move its finished draft into place."""
        sync(file.with_suffix(".partial"))
        file.with_suffix(".partial").replace(file)

    def save(self, network: nn.Module, optimizer: torch.optim.Optimizer, step: int) -> None:
        state = optimizer.state_dict()["state"]
        tensors = {f"optimizer/{at}/{name}": value for at, values in state.items() for name, value in values.items()}
        tensors |= {name: weight.detach().contiguous() for name, weight in network.named_parameters()}
        save_file({**tensors, "step": torch.tensor(step)}, self._checkpoint.with_suffix(".partial"))
        self.commit(self._checkpoint)

    @torch.no_grad()
    def resume(self, network: nn.Module, optimizer: torch.optim.Optimizer) -> int:
        """The step to start from."""
        if not self._checkpoint.exists():
            return 0
        try:
            tensors = load_file(self._checkpoint)
        except SafetensorError as error:
            raise PlacewiseError(f"{self._checkpoint} is damaged ({error}); delete it to start again") from error
        for name, weight in network.named_parameters():
            weight.copy_(tensors[name])
        state: dict[int, dict[str, Tensor]] = {}
        for key, value in tensors.items():
            if key.startswith("optimizer/"):
                _, at, name = key.split("/")
                state.setdefault(int(at), {})[name] = value.clone()  # the file is mapped, and will be replaced
        optimizer.load_state_dict({"state": state, "param_groups": optimizer.state_dict()["param_groups"]})
        return int(tensors["step"])
