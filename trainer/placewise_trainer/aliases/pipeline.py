"""Generate, then verify (the paper's equation 5). Calibration is the weight that training gives each kind of alias."""

from collections.abc import Container, Iterable, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from rich.progress import Progress

from placewise.errors import PlacewiseError
from placewise.places import Place, PlaceType
from placewise.release.place_table import PlaceTable
from placewise.terminal import VISIBLE
from placewise.text import fold, spelling
from placewise_indexer.curated import format_line
from placewise_trainer.aliases.prompts import PROPOSE, VERIFY, Proposal, Proposals, Verdict, claim, describe
from placewise_trainer.chat import ChatModel, ask_each
from placewise_trainer.journal import Journal

JOURNAL_VERSION = 1


class Entry(BaseModel):
    """One finished place: a line of the journal."""

    id: str
    name: str
    proposer: str
    verifier: str
    accepted: list[Proposal]
    rejected: list[Proposal]


def most_prominent(places: PlaceTable, count: int) -> list[int]:
    rows: list[int] = np.argsort(-places.arrays["place.prominence"], kind="stable")[:count].tolist()
    return rows


def reserved_names(places: PlaceTable) -> set[str]:
    """Of countries and continents, folded. A weak verifier accepts "Portugal" as a name of Brazil."""
    rows = np.flatnonzero(np.isin(places.arrays["place.type"], (PlaceType.CONTINENT, PlaceType.COUNTRY)))
    return {fold(places.names[row]) for row in rows.tolist()}


def generate_aliases(
    places: Sequence[Place],
    reserved: Container[str],
    proposer: ChatModel,
    verifier: ChatModel,
    out: Path,
    concurrency: int,
    progress: Progress,
) -> dict[str, int]:
    """Each finished place goes to the alias file and to a journal beside it at once, and is never asked about again.

    The alias file is only added to, so corrections made in it survive. If it is deleted, the journal restores it.
    """
    journal_path = out.with_name(f"{out.name}.journal")
    if out.exists() and not journal_path.exists():
        raise PlacewiseError(f"{out} exists and has no journal, so this command did not write it; choose another name")
    journal = Journal(journal_path, Entry, "alias journal", JOURNAL_VERSION)
    entries = {entry.id: entry for entry in journal.read()}
    if not out.exists():
        _append(out, _restored(entries.values()))
    todo = list({place.id: place for place in places if place.id not in entries}.values())
    credit = [_credit(proposer.name, verifier.name)]
    ask = partial(validated_aliases, reserved=reserved, proposer=proposer, verifier=verifier)
    for place, entry in ask_each(ask, todo, concurrency, progress, "Places"):
        if entry.accepted:
            _append(out, [*credit, _line(entry)])
            credit = []
        journal.append(entry)  # last: a kill in between repeats a line, which is harmless, and loses none
        entries[place.id] = entry
    return {
        "places": len(entries),
        "accepted": sum(len(entry.accepted) for entry in entries.values()),
        "rejected": sum(len(entry.rejected) for entry in entries.values()),
        "failed": sum(place.id not in entries for place in todo),
    }


def validated_aliases(place: Place, reserved: Container[str], proposer: ChatModel, verifier: ChatModel) -> Entry:
    """Equation 5, without copies of the canonical name. A reserved name is rejected unasked."""
    entry = Entry(
        id=place.id, name=place.name, proposer=proposer.name, verifier=verifier.name, accepted=[], rejected=[]
    )
    seen = {spelling(place.name), fold(place.name)}
    for proposal in proposer.ask(PROPOSE, describe(place), Proposals).aliases:
        proposal.alias = proposal.alias.translate(VISIBLE).strip()
        if fold(proposal.alias) and spelling(proposal.alias) not in seen:
            seen.add(spelling(proposal.alias))
            accept = (
                fold(proposal.alias) not in reserved and verifier.ask(VERIFY, claim(place, proposal), Verdict).accept
            )
            (entry.accepted if accept else entry.rejected).append(proposal)
    return entry


def _restored(entries: Iterable[Entry]) -> list[str]:
    runs = groupby((each for each in entries if each.accepted), lambda each: _credit(each.proposer, each.verifier))
    return [line for credit, own in runs for line in (credit, *map(_line, own))]


def _credit(proposer: str, verifier: str) -> str:
    return f"# Model-labelled: proposed by {proposer!r} and verified by {verifier!r}."


def _line(entry: Entry) -> str:
    return format_line(entry.id, entry.name, [(each.kind, each.alias) for each in entry.accepted])


def _append(out: Path, lines: Sequence[str]) -> None:
    with out.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        unended = file.read() not in (b"", b"\n")  # as some editors save
        file.write(b"\n" * unended + "".join(f"{line}\n" for line in lines).encode())
