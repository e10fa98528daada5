"""That the figures show the tables' numbers, and their caveats."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import same_color
from matplotlib.figure import Figure

from qmlbench.report import cells, write_report
from qmlbench.report.charts import cost, diagnostics, learning, measurements, scaling
from qmlbench.report.results import Results
from qmlbench.report.scale import Scale, tick_label, widest_gap
from qmlbench.report.style import BOUNDS, FAILED, MODELLED, STEP_LIMIT, model_symbols
from qmlbench.report.verdict_grid import verdict_grids
from tests.report.browser import CHROMIUM, inspect
from tests.report.studies import add_every_table, classical, quantum, records, write_study


@pytest.fixture(scope="module")
def results(full):
    return Results.read(full[0] / "tables")


def drawn(chart):
    axes = Figure().add_subplot()
    chart.draw(axes)
    return axes


def lines_of(axes, symbol):
    return [
        line for line in axes.lines if (line.get_gid() or "").startswith(f"model-{symbol.model}-")
    ]


def test_learning_curves_are_the_mean_test_errors(full, results):
    with_shots, exact = learning.learning_curves(results)
    scores = full[1]["scores"]
    for chart, model, runs in (
        (with_shots, "slow", scores.shots == 1024),
        (exact, "slow", scores.shots.isna()),
        (exact, "svm", True),
    ):
        means = scores[runs & (scores.model == model)].groupby("train_size").test_error.mean()
        curve = lines_of(drawn(chart), results.symbols[model])[0]
        assert curve.get_ydata() == pytest.approx(means.to_numpy())
        assert curve.get_xdata() == pytest.approx(means.index, rel=0.1)
    assert FAILED in exact.key()


def test_worst_case_curves_are_apart_from_the_average(results):
    (worst,) = learning.worst_case_curves(results)
    average = next(learning.learning_curves(results))
    high, usual = (chart.points.query("model == 'fast'").y.to_numpy() for chart in (worst, average))
    assert high == pytest.approx(1.5 * usual)


def test_bounds_get_arrows_and_modelled_costs_are_hollow(results):
    dollars, labels = cost.matched_costs(results)
    rows = dollars.points
    assert {"reached", "not_reached"} <= set(rows.status)
    axes = drawn(dollars)
    for row in rows.itertuples():
        marks = [
            line
            for line in lines_of(axes, results.symbols[row.model])
            if line.get_xydata().tolist() == [[row.cost, row.y]]
        ]
        assert len(marks) == 1 + (row.status != "reached")
        assert same_color(marks[0].get_markerfacecolor(), "white") == (row.mode == "hardware")
    assert MODELLED in dollars.key()
    assert MODELLED not in labels.key()


def test_the_crossover_is_drawn_where_the_curves_cross(results):
    (chart,) = cost.cost_against_predictions(results)
    (rule,) = (rule for rule in chart.rules if rule.symbol.model == results.symbols["fast"].model)
    fast = chart.points.query("model == 'fast'").set_index("x").y
    rival = chart.points.query("mode == 'classical' and cheapest").groupby("x").y.min()
    assert ((fast < rival) == (fast.index > rule.value)).all()
    assert 1 < rule.value < fast.index.max()


def test_a_model_has_one_colour_in_every_figure(full, results):
    builders = (cost.error_against_cost, learning.loss_curves, learning.error_against_shots)
    for chart in (chart for build in builders for chart in build(results)):
        lines = lines_of(drawn(chart), results.symbols["fast"])
        colours = {line.get_color() for line in lines if line.get_marker() not in ("x", "|")}
        assert colours == {results.symbols["fast"].colour}
    assert STEP_LIMIT in next(learning.loss_curves(results)).key()


def test_diagnostics_stand_beside_what_they_are_read_against(full, results):
    concentration, gap = diagnostics.on_one_dataset(results)  # an error floor of 0 is no figure
    row = concentration.points.query("model == 'fast'").iloc[0]
    assert (row.x, row.other) == pytest.approx((0.6**4, 0.2 / 1024))
    runs = full[1]["scores"].query("model == 'fast' and train_size == 128 and shots == 1024")
    row = gap.points.query("model == 'fast'").iloc[0]
    assert (row.x, row.other) == pytest.approx((runs.test_error.mean() / 2, 0.7))


def test_a_diverged_run_leaves_the_other_curves_readable(results):
    budgets = results["budgets"]
    diverged = (budgets.model == "svm") & (budgets.train_size == 16)
    errors = {name: budgets[name].mask(diverged, 1e25) for name in ("test_error", "error_high")}
    spoilt = replace(results, tables=results.tables | {"budgets": budgets.assign(**errors)})
    chart = next(learning.learning_curves(spoilt))
    assert drawn(chart).get_ylim()[1] < 1
    assert "above 2 lie off the top" in chart.caption


def test_many_models_stay_distinct():
    symbols = model_symbols(map(str, range(100))).values()
    assert len({(symbol.colour, symbol.marker) for symbol in symbols}) == 100


def test_ticks_are_in_view_apart_and_never_in_the_gap():
    rng, axes = np.random.default_rng(0), Figure(figsize=(3.5, 3)).add_subplot()
    for _ in range(100):
        values = 10 ** (rng.uniform(-9, 6) + rng.uniform(0, 12) * rng.random(4) ** 3)
        scale = Scale("cost", log=True, gap=widest_gap(values))
        for text in list(axes.texts):
            text.remove()
        low, high = scale.apply(axes, "x", values)
        assert low < values.min() and values.max() < high
        assert scale.value(scale.place(values)) == pytest.approx(values)
        ticks = np.array([text.get_position()[0] for text in axes.texts])
        assert len(ticks) >= 2 and low <= ticks.min() and ticks.max() <= high
        assert len(set(map(tick_label, ticks))) == len(ticks)
        if scale.gap:
            both = np.r_[values, ticks]
            assert not ((scale.gap[0] < both) & (both < scale.gap[1])).any()


@pytest.mark.parametrize(
    ("status", "ratio_is", "shown"),
    [
        ("reached", "estimate", ("$2.50", "40×")),
        ("not_reached", "at_least", ("> $2.50", "≥ 40×")),
        ("at_most", "at_most", ("≤ $2.50", "≤ 40×")),
        ("at_most", "unknown", ("≤ $2.50", "")),
    ],
)
def test_a_bound_never_reads_as_an_estimate(status, ratio_is, shown):
    row = pd.Series(
        {"status": status, "cost": 2.5, "currency": "usd", "ratio_is": ratio_is, "ratio": 40.0}
        | {"basis": "measured"}
    )
    assert (cells.cost(row), cells.ratio(row)) == shown


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    """A family of quantum data, a generative dataset and a regression."""
    folder = tmp_path_factory.mktemp("tasks")
    pair = [quantum("q", speed=4)[0], classical("c", speed=2)]
    family = {
        f"pauli_{n}": {"task": "hidden_pauli", "family": "pauli", "features": n} for n in (2, 5)
    }
    about = family | {"bits": {"task": "generative"}, "price": {"task": "regression"}}

    def edit(raw):
        add_every_table(raw)
        del raw["losses"], raw["hardware"]
        target = np.random.default_rng(0).dirichlet(np.full(64, 0.3))
        rows = records(
            raw["scores"].query("dataset == 'bits'"),
            outcome=[f"{outcome:06b}" for outcome in range(64)],
            target=target,
        )
        blur = np.where(rows.model == "q", 0.1, 0.4)
        raw["distributions"] = rows.assign(
            learned=(1 - blur) * rows.target + blur / 64, floor=rows.train_size**-0.5
        )

    write_study(folder, dict.fromkeys(about, pair), about=about, edit=edit, targets=[0.25])
    return folder


def test_axes_name_the_tasks_error_and_unit(tasks):
    results = Results.read(tasks / "tables")
    for dataset, x, y in (
        ("pauli_2", "copies", "fraction wrong"),
        ("bits", "samples", "Total variation"),
        ("price", "rows", "MSE / label variance"),
    ):
        (chart,) = learning.learning_curves(results.on([dataset]))
        assert x in chart.x.label and y in chart.y.label
        assert (learning.FLOOR in chart.key()) == (dataset == "bits")


def test_a_family_is_drawn_against_qubits(tasks):
    family = Results.read(tasks / "tables").on(["pauli_2", "pauli_5"])
    variance, shots, _ = diagnostics.against_qubits(family)
    assert variance.points[["x", "y"]].to_numpy() == pytest.approx(
        np.array([[2, 0.36], [5, 0.6**5]])
    )
    assert shots.points.y.tolist() == pytest.approx([0.2 / 0.36, 0.2 / 0.6**5])
    (copies,) = scaling.labels_against_width(family)
    assert (copies.title, copies.x.label) == ("Copies at matched error, with shots", "Qubits")
    matched = family.headline("matched", "labels").query("model == 'c'")
    assert copies.points.query("model == 'c'").y.tolist() == matched.cost.tolist()


def test_a_bound_is_not_joined_to_the_costs_that_were_measured(tasks):
    family = Results.read(tasks / "tables").on(["pauli_2", "pauli_5"])
    matched = family["matched"]
    missed = (matched.model == "q") & (matched.dataset == "pauli_5")
    matched = matched.assign(
        status=np.where(missed, "not_reached", "reached"), high=matched.high.mask(missed, np.inf)
    )
    family = replace(family, tables=family.tables | {"matched": matched})
    (chart,) = scaling.labels_against_width(family)
    curve = lines_of(drawn(chart), family.symbols["q"])[0]
    assert np.isnan(curve.get_ydata()).tolist() == [False, True]
    assert np.isnan(chart.points.query("model == 'q'").high.iloc[1])
    arrows = [symbol.label for symbol in chart.key() if symbol in BOUNDS["y"].values()]
    assert arrows == ["target not reached"]
    assert "arrow up" in chart.caption and "arrow down" not in chart.caption


def test_distributions_show_the_likeliest_outcomes_and_the_floor(tasks):
    (chart,) = measurements.distributions(Results.read(tasks / "tables").on(["bits"]))
    heights = [bar.get_height() for bar in drawn(chart).patches]
    assert heights == sorted(heights, reverse=True) and len(heights) == 24
    learned = chart.points.query("model == 'q'").sort_values("x").y
    assert learned.tolist() == pytest.approx(0.9 * np.array(heights) + 0.1 / 64)
    assert "128 perfect samples lie 0.088" in chart.caption


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
def test_these_figures_render_too(tasks):
    laptop, phone, console = inspect(write_report(tasks))
    assert laptop["faults"] + phone["faults"] + console == []


def test_the_grid_tells_a_model_that_did_not_run_from_one_that_learned_nothing(tmp_path):
    flat = [quantum("q", floor=0.5)[0], classical("c", floor=0.5)]
    easy = [quantum("r", speed=4)[1], classical("c")]
    write_study(tmp_path, {"noise": flat, "easy": easy})
    dollars, _ = verdict_grids(Results.read(tmp_path / "tables"))
    noise, easy = (dict(zip(dollars.models, row, strict=True)) for row in dollars.rows.values())
    assert noise["q"].label == "nothing learned"
    assert noise["r"].detail == easy["q"].detail == "not run"
    assert easy["r"].detail.endswith("exact")


def test_the_grid_marks_modelled_dollars(results):
    dollars, labels = verdict_grids(results)
    assert dollars.rows["flowers"][0].detail.endswith("†") and "†" in dollars.footnote()
    assert "†" not in labels.footnote()
