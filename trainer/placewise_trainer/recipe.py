"""Recipe files: TOML that overrides the fields of a dataclass of training settings."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from placewise.errors import PlacewiseError

Recipe = TypeVar("Recipe")


def load_recipe(kind: type[Recipe], path: Path | None) -> Recipe:
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
        return TypeAdapter(kind).validate_python(fields, extra="forbid")
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        raise PlacewiseError(f"{path} is not a valid recipe: {error}") from error
