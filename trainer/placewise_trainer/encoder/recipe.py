"""The settings of an encoder run."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Interval, MinLen

from placewise.encoder import DIMENSIONS
from placewise.encoder.documents import DocumentAliases

Share = Annotated[float, Interval(ge=0, le=1)]
Weight = Annotated[float, Ge(0)]


@dataclass(frozen=True)
class EncoderRecipe:
    family: Literal["compact", "transformer"] = "compact"
    regions: tuple[str, ...] = ()  # country codes; when given, only their places are trained on

    # The run
    steps: Annotated[int, Ge(0)] = 2750  # 0 exports the network as it starts
    epochs: Annotated[float, Gt(0)] | None = None  # replaces `steps`; an epoch draws as many instances as forms
    batch_size: Annotated[int, Ge(2)] = 4096
    learning_rate: Annotated[float, Gt(0)] = 3e-3
    bfloat16: bool = True
    checkpoint_steps: Annotated[int, Gt(0)] = 1000
    seed: Annotated[int, Ge(0)] = 0

    # The loss (equation 9)
    temperature: Annotated[float, Gt(0)] = 0.05
    matryoshka: Annotated[tuple[Annotated[int, Gt(0)], ...], MinLen(1)] = (DIMENSIONS,)  # prefixes that it is put on
    cache_chunk: Annotated[int, Ge(0)] = 0  # texts whose activations are held at once; 0 holds the whole batch's
    mask_valid_answers: bool = True  # an in-batch document that the query could mean is no negative
    prior: Share = 0.5  # how much of the sampling rate the scores learn, which in-batch negatives otherwise cancel

    # Entity documents (equation 4)
    document_fields: bool = True  # hierarchy, type and popularity bucket
    document_aliases: DocumentAliases = "all"

    # Positives (equation 6)
    prominence_exponent: Weight = 0.2  # a place is drawn in proportion to its weighted population to this power
    alias_exponent: Weight = 0.6  # and to its number of names to this one
    name_weight: Annotated[float, Gt(0)] = 4.0  # w(s) of the canonical name,
    validated_weight: Weight = 2.0  # of each validated alias,
    alternate_weight: Weight = 1.0  # and of each of the source's other names
    qualified_share: Share = 0.25  # forms that add the division, the country or both
    abbreviation_share: Share = 0.5  # p(t) of each transformation
    reversal_share: Share = 0.12
    comma_share: Share = 0.5
    lowercase_share: Share = 0.5
    typo_share: Share = 0.45  # not in the paper. A typo that spells any known name is dropped

    # Negatives
    negatives: Annotated[int, Ge(0)] = 1  # constructed for an instance, at most
    hierarchy_negatives: bool = True
    round_robin: bool = True  # over strata; otherwise a stratum is drawn by its size
    same_name_negatives: bool = True
    dominance: Annotated[float, Gt(1)] = 10.0  # gamma of equation 7
    exposure_cap: Annotated[float, Gt(0)] = 2.0  # a place's draws as a same-name negative, for each as a positive
    same_country_share: Share = 0.5  # of a batch, drawn in runs from one country, whose names are easily confused

    # The compact family
    width: Annotated[int, Ge(2)] = 128
    names_per_place: Annotated[int, Gt(0)] = 3  # a place scores as the best of this many of its names
    hidden_name_share: Share = 0.9  # of unchanged names, those that must find their place through its other names
    canonical_only_share: Share = 0.0  # instances whose place shows only its canonical name

    # The transformer family
    backbone: str = "sentence-transformers/all-MiniLM-L6-v2"  # any Hugging Face encoder, by name or path
    pooling: Literal["mean", "first", "last"] = "mean"
    query_prompt: str = ""
    document_prompt: str = ""
    max_length: Annotated[int, Ge(8)] = 128  # tokens
