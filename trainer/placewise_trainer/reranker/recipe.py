"""The settings of a reranker run. The defaults suit fine-tuning on a few thousand judged lists."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt


@dataclass(frozen=True)
class RerankerRecipe:
    # The network. A run that continues from a model folder takes these from the folder.
    backbone: str = "sentence-transformers/all-MiniLM-L6-v2"  # any Hugging Face encoder, by name or path
    layers: Annotated[int, Ge(0)] = 3  # the backbone's first layers that are kept; 0 keeps all
    scalars: bool = True  # whether exact values reach the model, or only their descriptors
    fusion: Literal["latent", "linear"] = "latent"
    query_tokens: Annotated[int, Gt(0)] = 96
    candidate_tokens: Annotated[int, Ge(24)] = 48  # enough that the descriptors always fit

    epochs: Annotated[int, Gt(0)] = 3  # over judged lists
    synthetic_steps: Annotated[int, Gt(0)] = 2000  # synthetic lists never repeat, so they have no epochs
    batch_lists: Annotated[int, Gt(0)] = 4
    learning_rate: Annotated[float, Gt(0)] = 3e-5
    head_learning_rate: Annotated[float, Gt(0)] = 3e-4
    train_embeddings: bool = False  # frozen, the words that training never sees stay comparable with the rest
    monotonicity_weight: Annotated[float, Ge(0)] = 2.0  # 0 lets your lists teach that farther or worse is better
    bfloat16: bool = False  # faster on a GPU or a recent server processor, and much slower on others
    max_minutes: Annotated[float, Gt(0)] | None = None  # the schedule is compressed to end in time
    workers: Annotated[int, Ge(0)] = 0  # processes that prepare batches
    seed: int = 0

    # Sampling (paper, 5.1)
    positives: Annotated[int, Gt(0)] = 16
    negatives: Annotated[int, Gt(0)] = 16
    pair_pool: Annotated[int, Ge(2)] = 10  # pairs come from this many of stage one's best
    pair_candidates: Annotated[int, Ge(2)] = 4
    joint_lists: Annotated[int, Gt(0)] = 1  # lists of a batch whose pairs are also encoded jointly
