"""A curve is one model in one mode on one dataset: its runs, as arrays over its budgets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qmlbench.analysis.prices import Pricing
from qmlbench.analysis.schemas import RUN
from qmlbench.core.errors import InputError

# Each currency's column in the costs table. `host_usd` is what remains when the QPU is free.
COST_COLUMNS = {
    "usd": "usd",
    "seconds": "seconds",
    "labels": "labels",
    "shots": "total_shots",
    "circuits": "circuits",
    "host_usd": "host_usd",
}


@dataclass(frozen=True, eq=False)
class Curve:
    model: str
    mode: str
    train_sizes: np.ndarray  # (budgets,)
    shots: np.ndarray  # (budgets,), NaN where exact
    val: np.ndarray  # (budgets, replicates), as are the next four
    test: np.ndarray
    failed: np.ndarray
    train: dict[str, np.ndarray]  # by currency, for those that every run has
    predict: dict[str, np.ndarray]  # of one prediction
    floors: dict[str, tuple[float, float]]  # the least that training and a prediction could cost
    on_device: bool
    # (budgets * replicates, rows): each test row's share of its run's deviation from the mean
    influence: np.ndarray

    @property
    def best(self) -> int:
        """The budget with the lowest mean validation error; of equals, the largest."""
        val = self.val.mean(axis=1).round(12)
        return int(np.flatnonzero(val == val.min())[-1])

    @property
    def best_val(self) -> float:
        return float(self.val[self.best].mean())

    @property
    def best_test(self) -> float:
        return float(self.test[self.best].mean())

    @property
    def currencies(self) -> list[str]:
        return [currency for currency in self.train if currency != "host_usd"]

    def basis(self, currency: str) -> str:
        return "modelled" if self.on_device and currency in ("usd", "seconds") else "measured"


def with_costs(scores: pd.DataFrame, costs: pd.DataFrame) -> pd.DataFrame:
    """One row per run, with `train_X` and `predict_X` for each currency X that prices it."""
    costs = costs.assign(
        host_usd=costs.usd - costs.qpu_usd.fillna(0), labels=costs.labels.fillna(0)
    )
    amounts = costs[list(COST_COLUMNS.values())].set_axis(list(COST_COLUMNS), axis=1).astype(float)
    predicting = (costs.phase == "predict").astype(float)
    each = predicting / costs.predictions.fillna(1).clip(lower=1)
    parts = pd.concat(
        [amounts.mul(1 - predicting, axis=0).add_prefix("train_"),
         amounts.mul(each, axis=0).add_prefix("predict_")],
        axis=1,
    )  # fmt: skip
    keys = [costs[key] for key in RUN]
    unpriced = parts.isna().groupby(keys, dropna=False).any()
    totals = parts.groupby(keys, dropna=False).sum().mask(unpriced)
    totals["device"] = costs.device.groupby(keys, dropna=False).first()
    runs = scores.merge(totals.reset_index(), on=RUN, how="left", indicator=True)
    uncosted = runs.pop("_merge") == "left_only"
    runs.loc[uncosted, parts.columns] = 0.0  # it failed before it cost anything
    unscored = ~np.isfinite(runs.val_error + runs.test_error)
    for run in runs.loc[unscored | (uncosted & (runs.status != "failed")), RUN].to_dict("records"):
        raise InputError(f"the run {run} lacks its costs, or a finite validation or test error.")
    return runs


def curves_of(runs: pd.DataFrame, predictions: pd.DataFrame, pricing: Pricing) -> list[Curve]:
    """The curves of one dataset, from its rows of `with_costs` and of the predictions table."""
    runs = runs.sort_values(["train_size", "shots", "replicate"]).reset_index(drop=True)
    influence = _influence(runs, predictions)
    return [
        _curve(group, influence[group.index], pricing)
        for _, group in runs.groupby(["model", "mode"], sort=False)
    ]


def _influence(runs: pd.DataFrame, predictions: pd.DataFrame) -> np.ndarray:
    """(runs, distinct test rows): (loss − mean loss) / rows, and zero where a run has no loss.

    Copies of a row are summed, so that they are resampled together.
    """
    keys = RUN[1:]
    numbered = runs[keys].astype({"shots": float}).reset_index(names="run")
    rows = predictions[[*keys, "loss"]].assign(group=groups_of(predictions))
    rows = rows.astype({"shots": float}).merge(numbered, on=keys)
    run, loss = rows.run.to_numpy(int), rows.loss.to_numpy(float)
    column, distinct = pd.factorize(rows.group, sort=True)
    counts = np.bincount(run)[run]
    shares = (loss - np.bincount(run, loss)[run] / counts) / counts
    summed = np.bincount(run * len(distinct) + column, shares, len(runs) * len(distinct))
    return summed.astype(np.float32).reshape(len(runs), len(distinct))


def groups_of(predictions: pd.DataFrame) -> pd.Series:
    """Where a table names no groups, each row is its own."""
    return predictions.get("group", predictions.row).fillna(predictions.row)


def _curve(runs: pd.DataFrame, influence: np.ndarray, pricing: Pricing) -> Curve:
    first = runs.iloc[0]
    replicates = runs.replicate.to_numpy()
    count = replicates.max() + 1
    if len(runs) % count or (replicates.reshape(-1, count) != np.arange(count)).any():
        raise InputError(
            f"model {first.model!r} on {first.dataset!r} needs one run for each budget and "
            "replicate, with replicates counted from 0."
        )

    def grid(column: str) -> np.ndarray:
        return runs[column].to_numpy(float).reshape(-1, count)

    train = {currency: grid(f"train_{currency}") for currency in COST_COLUMNS}
    predict = {currency: grid(f"predict_{currency}") for currency in COST_COLUMNS}
    # A run that failed before it reported its labels was still given its training rows.
    train["labels"] = np.where(train["labels"] > 0, train["labels"], grid("train_size"))
    for currency in COST_COLUMNS:
        total = (train[currency] + predict[currency]).sum()
        if np.isnan(total) or (total == 0 and currency in ("shots", "circuits")):
            del train[currency], predict[currency]

    floors = {"labels": (1.0, 0.0), "usd": (pricing.label_usd, 0.0)}
    devices = runs.device.dropna()
    if len(devices):
        device = pricing.row(devices.iloc[0])
        one_circuit = device.usd(1 / device.set_circuits, device.min_shots)
        floors |= {
            "usd": (pricing.label_usd, one_circuit),
            "shots": (0.0, device.min_shots),
            "circuits": (0.0, 1.0),
        }
    return Curve(
        model=first.model,
        mode=first["mode"],
        train_sizes=grid("train_size")[:, 0],
        shots=grid("shots")[:, 0],
        val=grid("val_error"),
        test=grid("test_error"),
        failed=(runs.status == "failed").to_numpy(bool).reshape(-1, count),
        train=train,
        predict=predict,
        floors=floors,
        on_device=bool(len(devices)),
        influence=influence,
    )
