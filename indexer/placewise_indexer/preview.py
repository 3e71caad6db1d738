"""Which phrases some edits hand from one place to another."""

from collections.abc import Iterable, Iterator, Sequence

from placewise.errors import PlacewiseError
from placewise.release.alias_table import KIND_BITS
from placewise.standardize.standardizer import Standardizer
from placewise.v1.index_service_pb2 import EditResult, PhraseChange
from placewise.wire.places import from_place
from placewise_indexer.edits import Edit, alias_identity

MOST_EDITS = 500
NAMESAKES = 3


def preview(edits: Sequence[Edit], before: Standardizer, after: Standardizer, others: Iterable[str]) -> EditResult:
    """`others` are further phrases to try."""
    tried = {(edit.place_id, alias_identity(edit.alias)): edit for edit in edits[:MOST_EDITS]}.values()
    phrases = list(dict.fromkeys([*(edit.alias for edit in tried), *_names(tried, before), *others]))
    old = _filters(before, phrases)
    new = old if after is before else _filters(after, phrases)

    def change(phrase: str) -> PhraseChange:
        old_places, new_places = ([from_place(after.places.get(each)) for each in ids[phrase]] for ids in (old, new))
        return PhraseChange(phrase=phrase, before=old_places, after=new_places)

    return EditResult(
        changes=[change(phrase) for phrase in phrases if old[phrase] != new[phrase]],
        ineffective=[change(edit.alias) for edit in tried if (edit.place_id in new[edit.alias]) == edit.remove],
    )


def _names(edits: Iterable[Edit], standardizer: Standardizer) -> Iterator[str]:
    """Of the edited places, and of the best-known others that go by their aliases."""
    places = standardizer.places
    for edit in edits:
        namesakes = standardizer.snapshot.entries(alias_identity(edit.alias))[:NAMESAKES]
        for row in (places.find(edit.place_id), *(entry >> KIND_BITS for entry in namesakes)):
            if row is not None:
                yield places.names[row]


def _filters(standardizer: Standardizer, phrases: Sequence[str]) -> dict[str, list[str]]:
    answers = zip(phrases, standardizer.standardize_batch(phrases), strict=True)
    return {phrase: [] if isinstance(answer, PlacewiseError) else answer.filter_ids for phrase, answer in answers}
