from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from qmlbench.analysis.bootstrap import resample
from qmlbench.analysis.curves import curves_of, with_costs
from qmlbench.analysis.prices import Pricing
from qmlbench.analysis.schemas import SCHEMAS
from qmlbench.analysis.sentences import headlines
from qmlbench.analysis.tables import as_frame, read_tables, write_table
from qmlbench.analysis.verdicts import holm, verdict
from qmlbench.core.errors import InputError
from tests.analysis.simulated import Learner, analyse, headline, simulate, small_table, together

CLASSICAL = Learner("c")
QUANTUM = Learner("q", "hardware", shots=(100,))
SHAPES = {"at_most": {"gain": 0.0}, "reached": {}, "not_reached": {"floor": 0.3}}


def study(*learners, targets=(0.18,), **design):
    return analyse(simulate(learners, **{"rows": 400} | design), targets=targets)


@pytest.mark.parametrize(
    ("status", "rival_status", "ratio_is", "when_cheap", "when_dear"),
    [
        ("reached", "reached", "estimate", "quantum_cheaper", "classical_cheaper"),
        ("reached", "at_most", "at_least", "inconclusive", "classical_cheaper"),
        ("reached", "not_reached", "at_most", "quantum_cheaper", "only_quantum_reached"),
        ("at_most", "reached", "at_most", "quantum_cheaper", "inconclusive"),
        ("at_most", "at_most", "unknown", "inconclusive", "inconclusive"),
        ("at_most", "not_reached", "at_most", "quantum_cheaper", "only_quantum_reached"),
        ("not_reached", "reached", "at_least", "only_classical_reached", "classical_cheaper"),
        ("not_reached", "at_most", "at_least", "only_classical_reached", "classical_cheaper"),
        ("not_reached", "not_reached", "unknown", "neither_reached", "neither_reached"),
    ],
)
def test_every_pair_of_statuses(status, rival_status, ratio_is, when_cheap, when_dear):
    tables = study(
        replace(CLASSICAL, **SHAPES[rival_status]),
        replace(QUANTUM, name="cheap", usd_per_label=1e-3, **SHAPES[status]),
        replace(QUANTUM, name="dear", usd_per_label=1e3, **SHAPES[status]),
    )
    for model, expected in (("cheap", when_cheap), ("dear", when_dear)):
        row = headline(tables, "usd", model=model)
        assert (row.status, row.rival_status) == (status, rival_status)
        assert (row.ratio_is, row.verdict) == (ratio_is, expected)
        alone = tables | {"verdicts": tables["verdicts"][tables["verdicts"].model == model]}
        text = " ".join(headlines(alone)["d"])
        assert not {"nan", "n/a", "inf", "∞", "None"} & set(text.replace(",", " ").split()), text


def test_hardware_that_passes_at_once_still_pays_for_a_circuit_a_prediction():
    quantum = replace(QUANTUM, gain=0.0, usd_per_prediction=1.0)
    tables = study(replace(CLASSICAL, gain=0.0, usd_per_label=1e-6), quantum)
    assert headline(tables, "usd", "matched", model="q").low == pytest.approx(1000 * 0.00445)
    assert headline(tables, "usd").verdict == "classical_cheaper"


def test_equivalence_needs_the_whole_interval():
    assert verdict("reached", "reached", 0.8, 1.3) == "equivalent"
    assert verdict("reached", "reached", 0.8, 1.6) == "inconclusive"
    assert verdict("reached", "reached", 1.1, 1.6) == "classical_cheaper"


@pytest.mark.parametrize("price", [0.99, 1.01])
def test_a_firm_but_slight_lead_is_equivalence(price):
    raw = simulate([CLASSICAL], rows=400)
    copy = {name: raw[name].assign(model="q") for name in ("scores", "predictions", "costs")}
    copy["scores"]["mode"] = "simulation"
    copy["costs"]["usd"] *= price
    row = headline(analyse(raw | together([copy, raw]), targets=[0.18]), "usd")
    assert (row.low, row.high) == pytest.approx((price, price))
    assert row.verdict == "equivalent"


def test_the_true_cost_ratio_crossover_and_break_even_are_recovered():
    quantum = replace(QUANTUM, usd_per_label=100, usd_per_prediction=2, host_share=0.25)
    rival = replace(CLASSICAL, usd_per_prediction=5)
    tables = study(rival, quantum, rows=4000, replicates=10)
    labels = 16 * (0.3 / 0.13) ** 2
    matched, row = headline(tables, "labels", "matched", model="c"), headline(tables, "usd")
    assert matched.low < labels < matched.high < 2 * matched.low
    assert matched.passing_train_size == matched.passing_cost == 128
    assert row.low < (100 * labels + 2000) / (labels + 5000) < row.high
    assert row.crossover == "after"
    assert row.crossover_low < 99 * labels / 3 < row.crossover_high
    assert 0.25 * row.cost + 0.75 * row.cost / row.break_even == pytest.approx(row.rival_cost)
    at_study = tables["envelopes"].query("predictions == 1000").set_index("model").cost
    assert at_study.to_dict() == pytest.approx({"q": row.cost, "c": row.rival_cost})
    first = headlines(tables)["d"][0]
    assert "classical is cheaper in dollars" in first
    assert "$" in first and "it pays after" in first and first.count("95% interval") == 2


def test_the_rival_is_the_cheapest_that_reaches_and_a_guesser_sets_no_bound():
    guesser = Learner("constant", floor=0.5, usd_per_label=1e-9)
    others = [replace(CLASSICAL, name="dear", usd_per_label=50), CLASSICAL, guesser]
    row = headline(study(*others, replace(QUANTUM, usd_per_label=0.01)), "usd")
    assert (row.rival, row.verdict) == ("c", "quantum_cheaper")


def test_a_rival_given_smaller_budgets_is_not_dropped():
    starved = replace(CLASSICAL, name="starved", sizes=(16, 32))
    quantum = replace(QUANTUM, speed=2)
    slow = replace(CLASSICAL, speed=0.4)
    assert headline(study(slow, quantum)).verdict == "quantum_cheaper"
    assert headline(study(slow, quantum, starved)).verdict == "inconclusive"


def test_a_failed_classical_run_blocks_a_quantum_win():
    raw = simulate([CLASSICAL, replace(QUANTUM, speed=6)], rows=400)
    assert headline(analyse(raw, targets=[0.18])).verdict == "quantum_cheaper"
    raw["scores"].loc[0, ["status", "val_error", "test_error"]] = ["failed", 0.5, 0.5]
    raw["predictions"] = raw["predictions"].iloc[400:]
    raw["costs"] = raw["costs"].iloc[2:]
    tables = analyse(raw, targets=[0.18])
    assert (headline(tables).verdict, headline(tables).withheld) == ("inconclusive", "failed_run")
    assert "1 run failed" in headlines(tables)["d"][-1]


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_many_claims_get_the_draws_that_their_level_needs():
    many = [replace(QUANTUM, name=f"q{i}", speed=8, sizes=(16, 32)) for i in range(60)]
    verdicts = study(CLASSICAL, *many, rows=200)["verdicts"].query("currency == 'usd'")
    assert verdicts.draws.max() >= 40 * 60
    assert (verdicts.verdict == "quantum_cheaper").any()


def test_a_marginal_claim_is_withheld_among_many():
    raw = simulate([CLASSICAL, replace(QUANTUM, speed=1.8)], rows=400)
    alone = headline(analyse(raw, targets=[0.18]))
    assert alone.verdict == "quantum_cheaper"
    others = [simulate([CLASSICAL, QUANTUM], rows=50, dataset=f"e{i}", seed=i) for i in range(9)]
    among = headline(analyse(together([raw, *others]), targets=[0.18]), dataset="d")
    assert (among.high, among.verdict, among.withheld) == (alone.high, "inconclusive", "holm")


def test_every_model_gets_the_same_draws():
    raw = simulate([CLASSICAL])
    copy = {name: raw[name].assign(model="q") for name in ("scores", "predictions", "costs")}
    copy["scores"]["mode"] = "simulation"
    row = headline(analyse(raw | together([copy, raw]), targets=[0.18]))
    assert (row.low, row.high, row.error_difference) == (1, 1, 0)
    assert (row.error_low, row.error_high) == (-0.003, 0.003)  # no disagreement in 1,000 rows
    assert row.verdict == "equivalent"


def test_draws_with_unequal_replicates_are_each_a_proper_resample():
    raw = simulate([CLASSICAL, replace(QUANTUM, replicates=3), Learner("one", replicates=1)])
    curves = curves_of(with_costs(raw["scores"], raw["costs"]), raw["predictions"], Pricing())
    samples = {s.curve.model: s for s in resample(curves, 20000, np.random.default_rng(0))}
    three, five, one = samples["q"].counts, samples["c"].counts, samples["one"]
    shares = np.bincount(three.astype(int).ravel()) / three.size
    assert shares == pytest.approx(binom.pmf(range(4), 3, 1 / 3), abs=0.01)
    assert np.corrcoef(three[0], five[0])[0, 1] > 0.5
    error = one.test[:, 0]
    assert one.test.std(axis=1) == pytest.approx(np.sqrt(error * (1 - error) / 1000), rel=0.03)


def test_targets_come_from_validation_errors_alone():
    raw = simulate([CLASSICAL, replace(QUANTUM, speed=8)], rows=100)
    tables = analyse(raw)
    best = raw["scores"].query("model == 'c'").groupby("train_size").val_error.mean().min()
    assert headline(tables).target == pytest.approx(best + 0.02)
    assert 3 <= tables["matched"].target.nunique() <= 4
    changed = analyse(raw | {"scores": raw["scores"].assign(test_error=0.5)})
    assert changed["matched"].target.equals(tables["matched"].target)
    assert changed["budgets"].frontier.equals(tables["budgets"].frontier)


def test_an_automatic_margin_follows_the_rows_and_no_test_label():
    def margins(rows):
        raw = simulate([CLASSICAL, QUANTUM], rows=rows, val_rows=rows)
        best = raw["scores"].query("model == 'c'").groupby("train_size").val_error.mean().min()
        relabelled = raw | {"scores": raw["scores"].assign(test_error=0.5)}
        targets, again = (
            analyse(r, parity_margin="auto")["matched"].target for r in (raw, relabelled)
        )
        assert targets.equals(again)
        return best, targets.unique() - best

    best, (wide, usual, *_) = margins(100)
    halfway = best + wide / 2  # 100 test rows, and 5 sets of 100 validation rows
    assert wide == pytest.approx(2.5 * np.sqrt(halfway * (1 - halfway) * 1.2 / 100), rel=0.01)
    assert usual == pytest.approx(0.02)
    assert margins(3000)[1][0] == pytest.approx(0.02)


def test_parity_is_the_best_models_where_classical_learns_nothing():
    tables = study(replace(CLASSICAL, floor=0.5), QUANTUM, targets="auto")
    assert headline(tables).target == pytest.approx(tables["budgets"].val_error.min() + 0.02)


def test_nothing_learned_gives_no_ladder():
    raw = simulate([replace(CLASSICAL, floor=0.5), replace(QUANTUM, floor=0.5)], rows=100)
    tables = analyse(raw | {"datasets": raw["datasets"].assign(control="negative")})
    assert tables["matched"].empty and tables["verdicts"].empty and len(tables["budgets"])
    assert headlines(tables)["d"][0].startswith("Negative control, with shuffled labels. Nothing")


@pytest.mark.parametrize(("learner", "absent"), [(CLASSICAL, "quantum"), (QUANTUM, "classical")])
def test_a_study_with_one_side(learner, absent):
    tables = study(learner)
    assert tables["verdicts"].empty
    assert headline(tables, table="matched").status == "reached"
    assert f"no {absent} model" in headlines(tables)["d"][0]


def test_currencies_follow_what_can_be_priced():
    raw = simulate([CLASSICAL, QUANTUM, replace(QUANTUM, name="injected")], rows=100)
    raw["costs"].loc[raw["costs"].model == "injected", ["usd", "qpu_usd", "device"]] = None
    found = analyse(raw, targets=[0.18])["matched"].groupby("model").currency.agg(set)
    assert found["c"] == {"usd", "seconds", "labels"}
    assert found["q"] == {"usd", "labels", "shots", "circuits"}
    assert found["injected"] == {"labels", "shots", "circuits"}


def test_a_simulation_is_never_a_rival_nor_a_win_for_hardware():
    exact = Learner("q", "simulation", speed=6, usd_per_label=1e-3)
    assert headline(study(CLASSICAL, exact, QUANTUM), "usd", mode="hardware").rival == "c"
    text = " ".join(headlines(study(CLASSICAL, exact))["d"])
    assert "the simulation is cheaper" in text
    assert "quantum is cheaper" not in text and "hardware" not in text


def test_too_few_test_rows_give_no_claim():
    tables = study(replace(CLASSICAL, floor=0.5), replace(QUANTUM, floor=0, gain=0), rows=20)
    assert (headline(tables).verdict, headline(tables).withheld) == (
        "only_quantum_reached",
        "few_rows",
    )
    assert "too few test rows" in headlines(tables)["d"][-1]


def test_repeated_splits_get_the_corrected_variance_and_that_of_their_rows():
    raw = small_table(0, replicates=10)
    errors = raw["scores"].query("model == 'c' and train_size == 24").test_error
    row = analyse(raw)["budgets"].query("model == 'c' and train_size == 24").iloc[0]
    between = 2.101 * errors.std() * np.sqrt(1 / 10 + 45 / 105)
    of_rows = 1.96 * np.sqrt(errors.mean() * (1 - errors.mean()) / 150)
    expected = np.hypot(between, of_rows)
    assert (row.error_high - row.error_low) / 2 == pytest.approx(expected, rel=0.1)


def test_replicates_that_agree_leave_the_doubt_of_their_rows():
    raw = small_table(0, replicates=2, sizes=(24,))
    losses = raw["predictions"]
    losses["loss"] = 1.0 * ((losses.model == "q") & (np.arange(len(losses)) % 9 == 0))
    raw["scores"]["test_error"] = (raw["scores"].model == "q") / 9
    row = headline(analyse(raw, targets=[0.2]))
    assert row.error_difference == pytest.approx(1 / 9)
    assert (row.error_high - row.error_low) / 2 > 0.95 * 1.96 * np.sqrt(1 / 9 * 8 / 9 / 90)


def test_copies_of_a_row_narrow_no_interval():
    raw = simulate([CLASSICAL, QUANTUM], rows=100)
    once = raw["predictions"]
    tenfold = raw | {
        "predictions": pd.concat(
            once.assign(row=once.row + 100 * i, group=once.row) for i in range(10)
        ),
        "scores": raw["scores"].assign(test_rows=1000, val_rows=2000),
        "datasets": raw["datasets"].assign(rows=10**6),
    }
    alone, copied = analyse(raw), analyse(tenfold)
    assert copied["budgets"].error_high.tolist() == pytest.approx(
        alone["budgets"].error_high.tolist()
    )
    assert copied["findings"].gain_needed[0] == pytest.approx(alone["findings"].gain_needed[0])


def test_a_target_that_guessing_reaches_is_pointed_out():
    assert "Guessing has an error of 0.500" in headlines(study(CLASSICAL, targets=[0.6]))["d"][-1]


@pytest.mark.parametrize(("replicates", "expected"), [(5, "quantum_cheaper"), (1, "inconclusive")])
def test_a_task_without_rows_resamples_replicates_only(replicates, expected):
    raw = simulate([CLASSICAL, replace(QUANTUM, speed=6)], replicates=replicates, luck=0.05)
    raw |= {"predictions": pd.DataFrame(), "datasets": raw["datasets"].assign(task="generative")}
    assert headline(analyse(raw, targets=[0.14])).verdict == expected


def test_labels_count_the_copies_used_in_prediction():
    raw = simulate([QUANTUM], rows=100)
    plain = headline(analyse(raw, targets=[0.18]), table="matched")
    raw["costs"].loc[raw["costs"].phase == "predict", "labels"] = 800
    copies = headline(analyse(raw, targets=[0.18]), table="matched")
    assert copies.cost == pytest.approx(plain.cost + 1000 * 8)


def test_tables_survive_their_files_and_a_seed_repeats_them(tmp_path):
    raw = simulate([CLASSICAL, QUANTUM], rows=100)
    tables = analyse(raw)
    again = analyse(raw | {"predictions": lambda name: raw["predictions"][::-1]})
    for name, table in tables.items():
        write_table(tmp_path, name, table, {})
    stored = read_tables(tmp_path)
    for name in ("findings", "budgets", "matched", "verdicts", "envelopes"):
        assert list(tables[name].columns) == SCHEMAS[name].names
        pd.testing.assert_frame_equal(stored[name], as_frame(name, again[name]))
    assert headlines(stored) == headlines(tables)


def test_a_missing_run_is_refused():
    raw = simulate([CLASSICAL], rows=50)
    with pytest.raises(InputError, match="one run for each budget"):
        analyse(raw | {"scores": raw["scores"].iloc[1:]})
    with pytest.raises(InputError, match="lacks its costs"):
        analyse(raw | {"costs": raw["costs"].iloc[2:]})


def test_quantum_data_is_answered_in_copies():
    raw = simulate([CLASSICAL, replace(QUANTUM, speed=6)], rows=400)
    raw["datasets"]["task"] = "hidden_pauli"
    first = headlines(analyse(raw, targets=[0.18]))["d"][0]
    assert first.startswith("At error 0.180, quantum is cheaper in copies: q needs")


def test_the_first_sentence_gives_a_cost_even_if_the_headline_target_is_too_strict():
    tables = study(CLASSICAL, replace(QUANTUM, usd_per_label=1e4), targets=[0.01, 0.18])
    first = headlines(tables)["d"][0]
    assert "neither side reaches" in first
    assert "looser error 0.180 (not corrected" in first and "classical is cheaper" in first


def test_a_rival_that_lost_tuning_trials_is_pointed_out():
    raw = simulate([CLASSICAL, QUANTUM], rows=50)
    raw["scores"]["flags"] = [["failed_trials"] * (model == "c") for model in raw["scores"].model]
    raw["scores"]["message"] = "ValueError: no"
    last = headlines(analyse(raw))["d"][-1]
    assert last == "Some tuning trials of c raised, which may weaken it (ValueError: no)."
