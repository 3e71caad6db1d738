"""Reports on people's ratings: whether the judge agrees with them, and which of two systems they prefer."""

from collections.abc import Callable, Mapping
from statistics import fmean

from placewise.errors import PlacewiseError
from placewise.places import Place
from placewise.standardize.query import Answer
from placewise_trainer.evaluation.agreement import consensus, judge_agreement, krippendorff_alpha, paired_tests
from placewise_trainer.evaluation.bootstrap import Interval
from placewise_trainer.evaluation.judge import TOP_GRADE, Judge
from placewise_trainer.evaluation.plots import Bars
from placewise_trainer.evaluation.ratings import NO_MATCH, Ratings, first_id
from placewise_trainer.evaluation.report import Report, Table

_GRADES = range(TOP_GRADE + 1)


def agreement_report(ratings: Ratings, find: Callable[[str], Place], judge: Judge) -> Report:
    items = [(phrase, find(key), own) for (phrase, key), own in ratings.items() if key != NO_MATCH]
    if not items:
        raise PlacewiseError("no rating is of a place, so there is nothing for the judge to grade")
    verdicts = judge.grade_places([(phrase, place) for phrase, place, _ in items])
    judged = [(*item, grade) for item, grade in zip(items, verdicts, strict=True) if grade is not None]
    rated = [own for _, _, own, _ in judged]
    figures = judge_agreement([grade for *_, grade in judged], rated) | {"raters_alpha": krippendorff_alpha(rated)}
    pairs = [(consensus(own), grade) for *_, own, grade in judged]
    confusion = [[pairs.count((human, grade)) for grade in _GRADES] for human in _GRADES]
    shares = {
        f"grade {grade}": {
            name: fmean(pair[at] == grade for pair in pairs) for at, name in enumerate(("people", "judge"))
        }
        for grade in _GRADES
    }
    disputed = [
        (phrase, place.display_name, " ".join(map(str, own)), grade)
        for phrase, place, own, grade in sorted(judged, key=lambda item: -abs(consensus(item[2]) - item[3]))
        if grade != consensus(own)
    ]
    left_out = len(items) - len(judged)
    return Report(
        "The judge against people's ratings",
        {"judge": judge.name, **figures, "left_out": left_out, "confusion": confusion},
        [
            Table.of_figures("Agreement with the median rating", "judge", {judge.name: figures}),
            Table(
                "Items by grade",
                ["people", *(f"judge {grade}" for grade in _GRADES)],
                [[human, *row] for human, row in enumerate(confusion)],
            ),
        ],
        [Bars("Share of items at each grade", shares)],
        Table("Widest disagreements", ["phrase", "place", "ratings", "judge"], disputed),
        [f"{left_out} more items lack a verdict and are left out; run again to ask for it."] if left_out else [],
    )


def preference_report(ratings: Ratings, systems: Mapping[str, Callable[[str], Answer]]) -> Report:
    """The sheet does not say who returned what, so the two systems are asked again."""
    first, second = systems
    answers = {phrase: [system(phrase) for system in systems.values()] for phrase, _ in ratings}
    found = {phrase: [ratings.get((phrase, first_id(each)), []) for each in own] for phrase, own in answers.items()}
    if not (rated := {phrase: own for phrase, own in found.items() if all(own)}):
        raise PlacewiseError(f"no phrase has ratings for the first places of both {first} and {second}")
    tests = paired_tests([own[0] for own in rated.values()], [own[1] for own in rated.values()])
    rows = [
        [name, *tests[key]["means"], Interval(**tests[key]["lead"]), tests[key]["p"], test]
        for key, name, test in (("grade_at_1", "mean grade", "paired t"), ("precision_at_1", "P@1", "exact McNemar"))
    ]
    losses = [
        (phrase, *(f"{_name(answer)} ({fmean(each):.1f})" for answer, each in zip(answers[phrase], own, strict=True)))
        for phrase, own in sorted(rated.items(), key=lambda item: fmean(item[1][0]) - fmean(item[1][1]))
        if fmean(own[0]) < fmean(own[1])
    ]
    left_out = len(found) - len(rated)
    shares = {name: {first: tests["sign_test"][name] / len(rated)} for name in ("wins", "ties", "losses")}
    return Report(
        "Two systems by people's ratings",
        {"systems": [first, second], **tests, "left_out": left_out},
        [
            Table("First places", ["measure", first, second, "lead (paired 95%)", "p", "test"], rows),
            Table.of_figures("Exact sign test", "system", {first: tests["sign_test"]}),
        ],
        [Bars("Share of phrases", shares)],
        Table(f"Where {first} loses", ["phrase", first, second], losses),
        [f"{len(rated)} phrases; {left_out} more are left out because a system's first place has no rating."],
    )


def _name(answer: Answer) -> str:
    return answer.matches[0].place.display_name if answer.matches else "no match"
