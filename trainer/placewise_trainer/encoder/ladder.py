"""The rungs of the ablation ladder (the paper's Table 3). The paper names its rungs; what each switches is ours."""

from dataclasses import replace
from typing import Any, NamedTuple

from placewise_trainer.encoder.recipe import EncoderRecipe

REFERENCE = "reference"


class Rung(NamedTuple):
    name: str
    label: str
    recipe: EncoderRecipe
    against: str | None  # the rung that it differs from in one thing


# What each rung adds to the one before, as the settings that leave it out.
_ADDITIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "ambiguity": (
        "+ hierarchy negatives, valid answers masked",
        {"hierarchy_negatives": False, "mask_valid_answers": False},
    ),
    "refined": ("+ round-robin strata, same-country batches", {"round_robin": False, "same_country_share": 0.0}),
    "validated": ("+ validated query-side aliases", {"validated_weight": 0.0}),
    "alternates": ("+ the source's other names", {"alternate_weight": 0.0}),
    "calibrated": ("+ calibrated sampling", {"name_weight": 1.0, "prominence_exponent": 0.0, "alias_exponent": 0.0}),
    "same_name": ("+ bounded same-name negatives", {"same_name_negatives": False}),
    "typos": ("+ typos that spell no other name", {"typo_share": 0.0}),
    "prior": ("+ the sampling prior", {"prior": 0.0}),
    REFERENCE: ("+ aliases in documents (the recipe)", {"document_aliases": "none"}),
}
_VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "validated_documents": ("validated-only entity aliases", {"document_aliases": "validated"}),
    "no_fields": ("no hierarchy, type or popularity", {"document_fields": False}),
}


def ladder(recipe: EncoderRecipe) -> list[Rung]:
    """From standard fine-tuning up to the recipe, then changes to the recipe's documents."""
    names, rungs, lower = ["surface", *_ADDITIONS], [], recipe
    for name, below in reversed([*zip(names[1:], names, strict=False)]):
        label, without = _ADDITIONS[name]
        rungs.append(Rung(name, label, lower, below))
        lower = replace(lower, **without)
        if name == "calibrated":
            lower = replace(lower, validated_weight=1.0, alternate_weight=1.0)
    rungs.append(Rung("surface", "standard surface-form fine-tuning", lower, None))
    changed = [Rung(name, label, replace(recipe, **change), REFERENCE) for name, (label, change) in _VARIANTS.items()]
    return [*reversed(rungs), *changed]
