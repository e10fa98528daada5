"""One tuned kernel model: the ZZ map on 8 qubits, exact, with 128 training and 300 test rows, and a
grid of 5 scales by 4 values of C in 3 folds. Every side is warm, uses one core and the same folds,
and must choose an equally good trial. The peers are written as their users write them: a pipeline
in `GridSearchCV`, with Qiskit Machine Learning's statevector kernel, or with sQUlearn's kernel on
each of its statevector executors."""

from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from qiskit.circuit.library import zz_feature_map
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, against_fastest, best_time
from qmlbench.datasets import prepare
from qmlbench.study.contender import Contender, Subject
from qmlbench.study.schema import Study
from qmlbench.study.tuning import TunedRun, runs_of

QUBITS, SCALES, PENALTIES = 8, [0.03, 0.06, 0.12, 0.25, 1.0], [0.1, 1, 10, 100]
WORK = "A grid search over a quantum kernel"


class Scale(TransformerMixin, BaseEstimator):
    def __init__(self, scale: float = 1.0) -> None:
        self.scale = scale

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Scale":
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.scale * X


def measure() -> Iterator[Row]:
    from qiskit_machine_learning.kernels import FidelityStatevectorKernel
    from squlearn import Executor
    from squlearn.encoding_circuit import QiskitEncodingCircuit
    from squlearn.kernel import FidelityKernel

    with threadpool_limits(1):
        ours = best_time(lambda: _our_run().result())
        circuit = zz_feature_map(QUBITS)
        kernel = FidelityStatevectorKernel(feature_map=circuit, enforce_psd=False)
        yield Row(WORK, ours, "Qiskit ML", _their_time(kernel.evaluate), 50)
        encoding = QiskitEncodingCircuit(circuit)
        times = {
            f"sQUlearn on {name}": _their_time(FidelityKernel(encoding, Executor(name)).evaluate)
            for name in ("qulacs", "pennylane")
        }
        yield against_fastest(WORK, ours, times, 10)


def _our_run() -> TunedRun:
    dataset = {"kind": "two_curves", "features": QUBITS, "test_rows": 300, "validation_rows": 0}
    model = {"kind": "fidelity_kernel", "search": {"scale": SCALES, "C": PENALTIES}}
    given = {"replicates": 1, "train_sizes": 128, "shots": "exact", "trials": "grid"}
    study = Study(given | {"datasets": {"d": dataset}, "models": {"m": model}}, Path("study"))
    subject = Subject("d", study.dataset("d"), study.dataset("d").load(0, 128), "")
    return runs_of(Contender(study, "m", ""), subject, keep=False)[0]


def _their_time(kernel: Callable[..., Any]) -> float:
    run = _our_run()
    data = run.subject.data
    inputs = prepare(data, run.train, "angles")
    kernel(inputs(run.train[:4]))
    # A plain function, so that cloning the pipeline keeps the kernel and whatever it has cached.
    pipeline = Pipeline([("scale", Scale()), ("svm", SVC(kernel=lambda a, b: kernel(a, b)))])
    folds = run.task.folds(run.y, data.groups[run.train], 3)
    start = perf_counter()
    search = GridSearchCV(pipeline, {"scale__scale": SCALES, "svm__C": PENALTIES}, cv=folds)
    search.fit(inputs(run.train), run.y).predict(inputs(run.rows.test))
    seconds = perf_counter() - start
    np.testing.assert_allclose(1 - search.best_score_, run.result().facts["val_error"], atol=0.01)
    return seconds
