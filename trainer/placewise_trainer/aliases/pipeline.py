"""Generate, then verify (the paper's equation 5). Calibration is the weight that training gives each kind of alias."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError
from rich.progress import Progress

from placewise.errors import PlacewiseError
from placewise.places import Place
from placewise.release.place_table import PlaceTable
from placewise.text import fold, spelling
from placewise_indexer.curated import format_line
from placewise_trainer.aliases.chat import ChatModel, NoReplyError
from placewise_trainer.aliases.prompts import PROPOSE, VERIFY, Proposal, Proposals, Verdict, claim, describe

JOURNAL_VERSION = 1
GIVE_UP_AFTER = 10  # places that fail in a row: the endpoint is down


class Entry(BaseModel):
    """One finished place: a line of the journal."""

    version: int = JOURNAL_VERSION
    id: str
    name: str
    proposer: str
    verifier: str
    accepted: list[Proposal]
    rejected: list[Proposal]


def most_prominent(places: PlaceTable, count: int) -> list[int]:
    rows: list[int] = np.argsort(-places.arrays["place.prominence"], kind="stable")[:count].tolist()
    return rows


def generate_aliases(
    places: Sequence[Place], proposer: ChatModel, verifier: ChatModel, out: Path, concurrency: int, progress: Progress
) -> dict[str, int]:
    """Write the alias file. Each finished place goes to a journal beside it at once, and is never asked about again."""
    journal = out.with_name(f"{out.name}.journal")
    if out.exists() and not journal.exists():
        raise PlacewiseError(f"{out} exists and has no journal, so it would be overwritten; choose another name")
    out.parent.mkdir(parents=True, exist_ok=True)
    entries = _read_journal(journal)
    todo = {place.id: place for place in places if place.id not in entries}.values()
    pool, failed_in_a_row = ThreadPoolExecutor(concurrency), 0
    try:
        with journal.open("a", encoding="utf-8") as file:
            futures = [pool.submit(validated_aliases, place, proposer, verifier) for place in todo]
            for future in progress.track(as_completed(futures), len(futures), description="Places"):
                try:
                    entry = future.result()
                except NoReplyError as error:
                    progress.console.print(f"{error}; run again to retry that place", markup=False)
                    if (failed_in_a_row := failed_in_a_row + 1) == GIVE_UP_AFTER:
                        break
                else:
                    # The line break comes first, so that a line torn by a kill cannot swallow the next one.
                    file.write(f"\n{entry.model_dump_json()}")
                    file.flush()
                    entries[entry.id], failed_in_a_row = entry, 0
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        _write_aliases(list(entries.values()), out)
    return {
        "places": len(entries),
        "accepted": sum(len(entry.accepted) for entry in entries.values()),
        "rejected": sum(len(entry.rejected) for entry in entries.values()),
        "failed": sum(place.id not in entries for place in todo),
    }


def validated_aliases(place: Place, proposer: ChatModel, verifier: ChatModel) -> Entry:
    """Equation 5, without copies of the canonical name."""
    entry = Entry(
        id=place.id, name=place.name, proposer=proposer.name, verifier=verifier.name, accepted=[], rejected=[]
    )
    seen = {spelling(place.name), fold(place.name)}
    for proposal in proposer.ask(PROPOSE, describe(place), Proposals).aliases:
        if fold(proposal.alias) and spelling(proposal.alias) not in seen:
            seen.add(spelling(proposal.alias))
            verdict = verifier.ask(VERIFY, claim(place, proposal), Verdict)
            (entry.accepted if verdict.accept else entry.rejected).append(proposal)
    return entry


def _read_journal(path: Path) -> dict[str, Entry]:
    entries = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        try:
            entry = Entry.model_validate_json(line)
        except ValidationError:
            continue  # torn by a kill: that place is asked about again
        entries[entry.id] = entry
    return entries


def _write_aliases(entries: Sequence[Entry], out: Path) -> None:
    models = Counter((entry.proposer, entry.verifier) for entry in entries)
    lines = [
        f"# Model-labelled: {count} places proposed by {pair[0]!r} and verified by {pair[1]!r}."
        for pair, count in models.items()
    ]
    for entry in sorted(entries, key=lambda entry: entry.id):
        if entry.accepted:
            lines.append(format_line(entry.id, entry.name, [(each.kind, each.alias) for each in entry.accepted]))
    out.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
