"""The columns of every table, with their plain Arrow types and meanings."""

import sys
from pathlib import Path

import pyarrow as pa

TEXT, INT, REAL, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
TEXTS, REALS = pa.list_(TEXT), pa.list_(REAL)


def _table(about: str, **columns: tuple[pa.DataType, str]) -> pa.Schema:
    fields = [pa.field(n, kind, metadata={"about": text}) for n, (kind, text) in columns.items()]
    return pa.schema(fields, metadata={"about": about})


_DATASET = {"dataset": (TEXT, "The dataset's name in the study.")}
_MODEL = {"model": (TEXT, "The model's name in the study.")}
_BUDGET = {
    "train_size": (INT, "Training rows."),
    "shots": (INT, "Shots a circuit; null for exact and classical runs."),
}
_RUN = {**_DATASET, **_MODEL, "replicate": (INT, "The replicate, from 0."), **_BUDGET}
_SIDE = {"side": (TEXT, "`quantum` or `classical`.")}
_MODE = {"mode": (TEXT, "`hardware` (finite shots), `simulation` (exact) or `classical`.")}
_BACKEND = {"backend": (TEXT, "The backend's name; null if the model runs no circuit.")}
_CURRENCY = {"currency": (TEXT, "`usd`, `seconds`, `labels`, `shots` or `circuits`.")}
_BASIS = {"basis": (TEXT, "`measured`, or `modelled` where a device's price or time is projected.")}
_CURVE = {**_DATASET, **_MODEL, **_MODE}
_MATCH = {
    **_CURVE,
    "target": (REAL, "The error that every model is held to."),
    **_CURRENCY,
    "headline": (FLAG, "At parity or the first target listed, in `usd` or `labels`."),
}
_STATUS = {"status": (TEXT, "`reached`; `at_most` that cost; or `not_reached`, so more than it.")}
_COST = {
    "cost_train": (REAL, "Tuning and fitting."),
    "cost_predict": (REAL, "One prediction."),
    "cost": (REAL, "`cost_train` plus the study's `predictions` times `cost_predict`."),
}

RUN = list(_RUN)

SCHEMAS: dict[str, pa.Schema] = {
    "scores": _table(
        "One row per run. A metric is null where it does not apply.",
        **_RUN,
        **_SIDE,
        **_MODE,
        **_BACKEND,
        status=(TEXT, "`ok`, or `failed`, which scores as the constant predictor."),
        message=(TEXT, "Why the run failed."),
        val_error=(REAL, "The matched error on the validation rows."),
        test_error=(REAL, "The matched error on the test rows."),
        train_error=(REAL, "The matched error on the training rows."),
        thresholded_error=(REAL, "Test error of the class with the highest score."),
        single_shot_error=(REAL, "Expected test error when one measurement is the label."),
        balanced_error=(REAL, "The mean of `class_errors`."),
        class_errors=(REALS, "Test error within each class."),
        brier=(REAL, "Brier score."),
        calibration_error=(REAL, "Expected calibration error."),
        worst_error=(REAL, "Error on the worst input, for quantum data."),
        mmd=(REAL, "Unbiased held-out MMD² of a generator."),
        log_loss=(REAL, "Smoothed log loss of a generator."),
        valid_unseen=(REAL, "Share of generated samples that are valid and not in training."),
        params=(TEXT, "The winning trial's settings, as JSON."),
        edge=(TEXTS, "Settings whose winning value is on the edge of its range."),
        flags=(TEXTS, "Remarks on the fit, such as `step_limit`."),
        trials=(INT, "Tuning trials run."),
        val_rows=(INT, "Validation rows."),
        test_rows=(INT, "Test rows."),
    ),
    "predictions": _table(
        "One row per run and test row. Generative tasks have none.",
        **_RUN,
        row=(INT, "The row's number in the dataset."),
        group=(INT, "The same for all copies of a row, which are resampled together."),
        label=(TEXT, "The true label."),
        prediction=(TEXT, "The predicted label."),
        scores=(REALS, "One score per class."),
        loss=(REAL, "This row's loss. Its mean over a run is `test_error`."),
    ),
    "costs": _table(
        "One row per run and phase. Figures are totals for the phase.",
        **_RUN,
        phase=(TEXT, "`tuning`, `fit` or `predict`."),
        predictions=(INT, "The predictions that the `predict` phase covers."),
        labels=(INT, "Training rows, or copies of a state, used in the phase."),
        circuits=(INT, "Circuits that hardware would run."),
        total_shots=(INT, "Shots over all circuits."),
        two_qubit_gates=(INT, "Two-qubit gates summed over circuits."),
        tasks=(INT, "Tasks once circuits are packed for the device; null if none can run them."),
        qpu_seconds=(REAL, "Modelled QPU time without queueing; null without gate timings."),
        cpu_seconds=(REAL, "Measured CPU time. With shots, the simulator's share is left out."),
        seconds=(REAL, "QPU and CPU time together; null if the QPU's is unknown."),
        qpu_usd=(REAL, "Task fees and shots; null for exact runs and injected amplitudes."),
        usd=(REAL, "QPU, CPU and labels together; null for shots that no device can run."),
        device=(TEXT, "The device whose prices were used."),
        **_BASIS,
    ),
    "datasets": _table(
        "One row per dataset.",
        **_DATASET,
        kind=(TEXT, "The dataset's kind."),
        task=(TEXT, "The learning problem."),
        family=(TEXT, "The study's key, where a list of `features` made several datasets."),
        features=(INT, "Features that the models see."),
        classes=(TEXTS, "The labels, in the order of per-class lists."),
        rows=(INT, "Rows in all."),
        control=(TEXT, "`positive`, `negative` or empty."),
        repeated_splits=(FLAG, "Whether each replicate has its own test rows."),
        constant_error=(REAL, "The constant predictor's mean validation error."),
        notes=(TEXTS, "What was read, left out and transformed."),
    ),
    "models": _table(
        "One row per model.",
        **_MODEL,
        kind=(TEXT, "The model's kind."),
        **_SIDE,
        **_BACKEND,
        noisy=(FLAG, "Whether the backend has noise, simulated or real."),
        paid=(FLAG, "Whether the backend spends money."),
        twin_of=(TEXT, "The model that this one equals but for `entangle: false`."),
    ),
    "losses": _table(
        "Training curves of the winning trials.",
        **_RUN,
        restart=(INT, "The restart, from 0."),
        step=(INT, "The optimiser's step."),
        loss=(REAL, "The training loss."),
    ),
    "diagnostics": _table(
        "One row per run and diagnostic.",
        **_RUN,
        name=(TEXT, "The diagnostic."),
        value=(REAL, "Its value."),
    ),
    "distributions": _table(
        "A generator's distribution beside its target.",
        **_RUN,
        outcome=(TEXT, "The bit string, qubit 0 first."),
        target=(REAL, "Its probability under the target."),
        learned=(REAL, "Its probability under the model."),
        floor=(REAL, "The finite-sample floor."),
    ),
    "hardware": _table(
        "Paid measurements beside their simulation.",
        **_RUN,
        entry=(INT, "The position of the measured quantity."),
        measured=(REAL, "Its value on the device."),
        simulated=(REAL, "Its exact, noiseless value."),
    ),
    "spend": _table(
        "Real spending, one row per task. It is apart from the benchmark's ledger.",
        **_BACKEND,
        device=(TEXT, "The device's ARN."),
        id=(TEXT, "The task's name in the store of paid results."),
        task=(TEXT, "The task's ARN, once Braket has confirmed it."),
        state=(TEXT, "The task's last known state."),
        created=(TEXT, "When it was submitted, in ISO 8601."),
        circuits=(INT, "Circuits in the task."),
        total_shots=(INT, "Shots over all its circuits."),
        usd=(REAL, "What it cost: its fee and the shots returned, or its full price while open."),
        held_usd=(REAL, "The most that it can be billed, which counts against the cap."),
    ),
    "estimates": _table(
        "What the plan expected each paid model to spend.",
        **_MODEL,
        **_BACKEND,
        usd=(REAL, "The estimate."),
        certain=(FLAG, "False where it is an upper bound that depends on fitting."),
    ),
    "findings": _table(
        "One row per dataset: what was learned, and how firmly.",
        **_DATASET,
        learned=(FLAG, "Whether any model beat guessing significantly."),
        classical_learned=(FLAG, "Whether any classical model did."),
        gain_needed=(REAL, "The least gain in validation error that counts as beating guessing."),
        best_model=(TEXT, "The model with the lowest validation error."),
        best_error=(REAL, "Its test error at that budget."),
        target=(REAL, "The headline target; null if there is none."),
        parity=(FLAG, "Whether that is parity, and not a target that the study lists."),
        predictions=(INT, "The number of predictions A in C(A)."),
        replicates=(INT, "The fewest replicates of any model."),
        test_rows=(INT, "Test rows in a replicate."),
        error_margin=(REAL, "Half the 95% interval of the best model's test error."),
        too_few_rows=(FLAG, "Under 30 test rows, or one replicate of a generator: no claim."),
        failed_runs=(INT, "Runs that failed."),
        failed_classical_runs=(INT, "The classical ones, which block any quantum win."),
        draws=(INT, "Bootstrap draws behind each interval."),
    ),
    "budgets": _table(
        "One row per model, budget and currency: means over replicates.",
        **_CURVE,
        **_BUDGET,
        **_CURRENCY,
        replicates=(INT, "Replicates averaged."),
        failed=(INT, "Those that failed."),
        val_error=(REAL, "Mean validation error."),
        test_error=(REAL, "Mean test error."),
        error_low=(REAL, "Lower end of its 95% interval."),
        error_high=(REAL, "Upper end of its 95% interval."),
        **_COST,
        low=(REAL, "Lower end of the 95% interval of `cost`."),
        high=(REAL, "Upper end of the 95% interval of `cost`."),
        frontier=(FLAG, "Whether its validation error is the lowest at this cost or less."),
        **_BASIS,
    ),
    "matched": _table(
        "Cost at matched error: one row per dataset, model, mode, target and currency.",
        **_MATCH,
        **_STATUS,
        **_COST,
        low=(REAL, "Lower end of the 95% interval of `cost`."),
        high=(REAL, "Upper end; infinite if the target may be out of reach."),
        reached_share=(REAL, "Share of bootstrap draws that reach the target."),
        passing_cost=(REAL, "Cost of the cheapest measured budget that passes."),
        passing_train_size=(INT, "That budget's training rows."),
        passing_shots=(INT, "That budget's shots."),
        best_error=(REAL, "Test error at the budget with the lowest validation error."),
        **_BASIS,
    ),
    "verdicts": _table(
        "The same rows for quantum models, against the cheapest classical model.",
        **_MATCH,
        **_STATUS,
        cost=(REAL, "The quantum model's cost."),
        reached_share=(REAL, "Share of bootstrap draws in which it reaches the target."),
        rival=(TEXT, "The cheapest classical model that reaches the target, else the best."),
        rival_status=(TEXT, "The rival's status."),
        rival_cost=(REAL, "The rival's cost."),
        rival_reached_share=(REAL, "Share of draws in which some classical model reaches it."),
        ratio=(REAL, "Quantum cost over classical cost; see `ratio_is`."),
        ratio_is=(TEXT, "`estimate`, or by the statuses `at_least`, `at_most` or `unknown`."),
        low=(REAL, "Lower end of the ratio's 95% interval; 0 if open."),
        high=(REAL, "Upper end of the ratio's 95% interval; infinite if open."),
        p_value=(REAL, "Two-sided, against a ratio of 1; Holm-corrected in headline rows."),
        draws=(INT, "Bootstrap draws behind `p_value`."),
        verdict=(
            TEXT,
            "`quantum_cheaper`, `classical_cheaper`, `equivalent`, `neither_reached`, "
            "`only_quantum_reached`, `only_classical_reached` or `inconclusive`.",
        ),
        withheld=(TEXT, "Why a claim is not made: `holm`, `failed_run` or `few_rows`."),
        error_rival=(TEXT, "The classical model with the lowest validation error."),
        error_difference=(REAL, "Test error minus that model's, each at its best budget."),
        error_low=(REAL, "Lower end of the paired difference's 95% interval."),
        error_high=(REAL, "Upper end of the paired difference's 95% interval."),
        crossover=(TEXT, "Quantum is cheaper `always`, `never`, `after`, `before` or `unknown`."),
        crossover_predictions=(REAL, "The number of predictions A* where the costs cross."),
        crossover_until=(REAL, "Where an `after` ends, if another rival then takes over."),
        crossover_low=(REAL, "Lower end of its interval, if 95% of draws agree on the case."),
        crossover_high=(REAL, "Upper end of its interval."),
        crossover_share=(REAL, "Share of bootstrap draws with the same case."),
        break_even=(REAL, "Factor by which QPU prices must fall; infinite if free is too dear."),
        reason=(TEXT, "The measured reason why the quantum model does not win."),
        **_BASIS,
    ),
    "envelopes": _table(
        "C(A) of every model at the headline target, on a grid of A.",
        **_CURVE,
        target=_MATCH["target"],
        **_CURRENCY,
        predictions=(REAL, "The number of predictions A."),
        cost=(REAL, "C(A), with the budget chosen for this A."),
        **_STATUS,
        cheapest=(FLAG, "Whether it is on its mode's lower envelope at this A."),
    ),
}


def reference() -> str:
    """A Markdown section for each table."""
    lines = []
    for name, schema in SCHEMAS.items():
        lines += ["", f"## {name}", "", schema.metadata[b"about"].decode(), ""]
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        for field in schema:
            kind = str(field.type).replace("item: ", "")
            lines.append(f"| `{field.name}` | `{kind}` | {field.metadata[b'about'].decode()} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    page = Path(sys.argv[1])
    page.write_text(page.read_text("utf-8").split("\n## ")[0] + reference(), "utf-8")
