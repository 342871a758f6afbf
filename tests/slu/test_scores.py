import pytest

from slu import Frame, Record, Result, Slot
from slu.evaluation.scores import score


def flight(*slots):
    return [Frame("fly", [Slot(*slot) for slot in slots])]


def test_scores_of_a_known_case():
    records = [
        Record("to Rome", flight(("to", "Rome", (3, 7)))),
        Record("to Oslo now", flight(("to", "Oslo", (3, 7)), ("when", "now", (8, 11)))),
        Record("to Bern", flight(("to", "Bern", (3, 7)))),
        Record("hello", []),
    ]
    readings = [
        (("to", "ROME", (3, 7)), 0.9),
        (("from", "Oslo", (3, 7)), 0.9),
        (("to", "Bern", (3, 7)), 0.2),
        (("to", "hello"), 0.2),
    ]
    results = [
        Result(x.text, flight(slot), sure, "learned")
        for x, (slot, sure) in zip(records, readings, strict=True)
    ]
    report = score(records, results, 0.5)
    assert (report.right, report.wrong, report.refused, report.out_of_scope_refused) == (
        0.5,
        0.25,
        0.25,
        1,
    )
    assert (report.frame_accuracy, report.unit_sequences) == pytest.approx((2 / 3, 2 / 3))
    assert (report.slots.precision, report.slots.recall) == pytest.approx((2 / 3, 2 / 4))
    assert report.calibration_error == pytest.approx(0.35)
    assert report.confusions == [("^to", "^from", 1), ("^when", "(nothing)", 1)]


def test_precision_and_recall_are_averaged_over_levels():
    def nested(*slots):
        return [
            Frame(
                "i", [Slot("mood", "q"), Slot("sem", Frame("t", [Slot(*slot) for slot in slots]))]
            )
        ]

    report = score(
        [Record("x", nested(("a", 1), ("b", 2), ("c", 3)))],
        [Result("x", nested(("a", 9)), 1.0, "learned")],
        0.5,
    )
    assert (report.levels.precision, report.levels.recall) == pytest.approx(
        ((1 + 1 / 2) / 2, (1 + 1 / 4) / 2)
    )
