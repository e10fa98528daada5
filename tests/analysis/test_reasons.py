import pytest

from qmlbench.analysis.sentences import headlines
from qmlbench.analysis.wording import amount, error, for_terminal, money, number
from tests.analysis.simulated import Learner, analyse, headline, simulate

WEAK = Learner("q", "hardware", floor=0.3, shots=(100, 1000))


def reason(*learners, diagnostics=None, models=None, rows=200, **columns):
    raw = simulate([Learner("c"), *learners], rows=rows)
    for column, value in columns.items():
        raw["scores"][column] = [value] * len(raw["scores"])
    run = {"dataset": "d", "model": "q", "shots": 1000}
    measured = [run | {"name": name, "value": v} for name, v in (diagnostics or {}).items()]
    return headline(
        analyse(raw, targets=[0.18], diagnostics=measured, models=models), model="q"
    ).reason


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ({"diagnostics": {"shots_to_resolve": 52_000}}, "concentrated below the shot noise"),
        ({"diagnostics": {"gradient_shots": 1e6}}, "gradients are below the shot noise"),
        ({"diagnostics": {"error_floor": 0.25}}, "encoding merges the classes"),
        ({"edge": ["scale"]}, "edge of its range for scale in 5 of 5"),
        ({"flags": ["step_limit"]}, "step limit"),
        ({"diagnostics": {"shots_to_resolve": 900}}, "Its best error is"),
        ({"diagnostics": {"error_floor": 0.25, "data_floor": 0.25}}, "Its best error is"),
    ],
)
def test_the_reason_is_what_was_measured(evidence, expected):
    assert expected in reason(WEAK, **evidence).split(";")[0]


@pytest.mark.parametrize(("floor", "named"), [(0.2, True), (0.45, False)])
def test_a_twin_is_named_only_if_it_does_as_well(floor, named):
    twin = Learner("flat", "hardware", floor=floor, shots=(1000,))
    found = reason(WEAK, twin, models=[{"model": "flat", "twin_of": "q"}])
    assert ("twin without entanglement, flat," in found) == named


def test_equal_models_on_few_rows_cannot_be_told_apart():
    assert "60 test rows and 5 replicates are too few" in reason(
        Learner("q", "simulation"), rows=60
    )


def test_a_winner_needs_no_reason():
    assert not isinstance(reason(Learner("q", "simulation", speed=8), rows=1000), str)


def test_only_noiseless_shots_are_called_optimistic():
    dear = Learner("q", "hardware", shots=(100,), usd_per_label=1e6)
    tables = analyse(simulate([Learner("c"), dear], rows=200), targets=[0.18])
    sentences = headlines(tables)["d"]
    assert "noiseless hardware" in sentences[0] and "optimistic projection" in sentences[-1]
    assert any("reaches the target, but with" in sentence for sentence in sentences)
    assert any("fall by a factor of" in sentence for sentence in sentences)
    noisy = [{"model": "q", "noisy": True}]
    assert "noiseless" not in " ".join(headlines(tables | {"models": noisy})["d"])


def test_figures_read_well():
    assert [money(usd) for usd in (1.23e-7, 1.23e-4, 0.3, 7.25, 99.999, 7192.5, 3.14e6)] == [
        "$1.2×10⁻⁷", "$0.00012", "$0.30", "$7.25", "$100", "$7,190", "$3.14 million",
    ]  # fmt: skip
    assert money(0) == "$0"
    assert [number(x) for x in (0.996, 999_999, 2.84e8, 3e-12)] == [
        "1", "1 million", "280 million", "3e-12",
    ]  # fmt: skip
    assert [amount(85.3, "labels"), amount(0.0123, "seconds")] == ["85 labels", "0.012 s"]


def test_figures_for_the_terminal_are_ascii():
    said = " ".join([money(1.23e-7), money(1e-10), error(-0.25)])
    assert for_terminal(said) == "$1.2e-7 $1e-10 -0.250"


def test_a_twin_never_speaks_for_the_quantum_side_but_qualifies_its_win():
    learners = [
        Learner("c"),
        Learner("q", "simulation", speed=5),
        Learner("flat", "simulation", speed=9),
    ]
    tables = analyse(simulate(learners, rows=500), targets=[0.18])
    sentences = headlines(tables | {"models": [{"model": "flat", "twin_of": "q"}]})["d"]
    assert "q in exact simulation" in sentences[0] and "flat" not in sentences[0]
    assert "The win of q does not need entanglement: its twin, flat, wins too." in sentences
