"""The settings of an encoder run. The defaults made the shipped encoder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EncoderRecipe:
    steps: int = 15_000
    batch_size: int = 4096
    learning_rate: float = 3e-3
    temperature: float = 0.05
    seed: int = 0
    width: int = 128
    checkpoint_steps: int = 1000

    # Instances
    prominence_exponent: float = 0.2  # a place is drawn in proportion to its weighted population to this power
    alias_exponent: float = 0.6  # and to its number of names to this one
    name_weight: float = 0.4  # the canonical name's share of a place's forms; its aliases share the rest
    qualified_share: float = 0.25  # views that add the state, the country or both
    typo_share: float = 0.45
    same_country_share: float = 0.5  # of a batch, drawn in runs from one country, whose names are easily confused
    names_per_place: int = 3  # a place scores as the best of this many of its names
    dominance: float = 10.0  # gamma of equation 7
    document_fields: bool = True  # whether a name's vector also reads its hierarchy, type and popularity
