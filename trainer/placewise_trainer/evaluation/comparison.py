"""What changed between two releases on labelled phrases."""

from collections import Counter
from collections.abc import Sequence

from placewise_trainer.evaluation.bootstrap import paired_bootstrap
from placewise_trainer.evaluation.plots import Bars
from placewise_trainer.evaluation.report import Report, Table
from placewise_trainer.evaluation.standardize import Outcome, by_slice, summarize

REGRESSIONS = ("broken", "filter lost", "filter widened")
KINDS = (*REGRESSIONS, "fixed", "changed")


def kind_of_change(old: Outcome, new: Outcome) -> str | None:
    """Confidence alone is no change: it moves with every refit."""
    accepted_before, accepted_now = (list(map(each.case.accepts, each.answer.filter_ids)) for each in (old, new))
    if old.right != new.right:
        return "fixed" if new.right else "broken"
    if any(accepted_before) and not any(accepted_now):
        return "filter lost"
    if all(accepted_before) and not all(accepted_now):
        return "filter widened"
    return "changed" if _visible(old) != _visible(new) else None


def report(old: Sequence[Outcome], new: Sequence[Outcome], names: tuple[str, str], allowed: int) -> Report:
    """`passed` in its data says whether at most `allowed` phrases regressed."""
    found = [(kind, *pair) for pair in zip(old, new, strict=True) if (kind := kind_of_change(*pair))]
    found.sort(key=lambda change: KINDS.index(change[0]))
    counts = Counter(kind for kind, _, _ in found)
    regressions = sum(counts[kind] for kind in REGRESSIONS)
    gain = paired_bootstrap([each.right for each in new], [each.right for each in old])
    scores = {"old": summarize(old), "new": summarize(new)}
    data = {
        **scores,
        "top_1_gain": gain._asdict(),
        "changes": [
            {"kind": kind, "query": a.case.query, "accept": a.case.accept, "old": _visible(a), "new": _visible(b)}
            for kind, a, b in found
        ],
        "regressions": regressions,
        "passed": regressions <= allowed,
    }
    tables = [Table.of_figures("Scores", "release", scores)]
    if found:
        rows = [[kind, a.case.query, _shown(a), _shown(b), a.expected] for kind, a, b in found]
        tables.append(Table("What changed, regressions first", ["change", "phrase", "old", "new", "expected"], rows))
    after = by_slice(new)
    slices = {
        label: {"old": summarize(own)["top_1"], "new": summarize(after[label])["top_1"]}
        for label, own in by_slice(old).items()
    }
    notes = [
        f"Old is {names[0]} (release {old[0].answer.release_id}); new is {names[1]} ({new[0].answer.release_id}).",
        "Top-1 moved by {:+.3f} (paired 95%: {:+.3f} to {:+.3f}).".format(*gain),
        f"{'Passed' if data['passed'] else 'Failed'}: {regressions} regressed ({allowed} allowed), "
        f"{counts['fixed']} fixed, {counts['changed']} otherwise changed.",
    ]
    return Report("Two releases on labelled phrases", data, tables, [Bars("Top-1 by slice", slices)], notes=notes)


def _visible(outcome: Outcome) -> dict[str, object]:
    answer = outcome.answer
    first = answer.matches[0].place.id if answer.matches else None
    return {"id": first, "status": answer.status.name.lower(), "filter_ids": sorted(answer.filter_ids)}


def _shown(outcome: Outcome) -> str:
    answer = outcome.answer
    if not answer.matches:
        return "no match"
    return f"{outcome.got}, {answer.status.name.lower()}, filter: {' '.join(answer.filter_ids)}"
