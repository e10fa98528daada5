"""The host's work for a paid kernel matrix: writing its programs and reading its results.

No service is involved: both sides stop at a request's text and start from a result's text.
"""

import json
from collections.abc import Iterator

import numpy as np
from braket.circuits import Circuit
from braket.circuits.serialization import IRType
from braket.tasks import GateModelQuantumTaskResult

from benchmarks.harness import Row, best_time, peak_memory
from qmlbench.analysis.prices import DEVICES
from qmlbench.backends import backend_spec
from qmlbench.backends.braket_aws.keys import Order
from qmlbench.backends.braket_aws.programs import Packer
from qmlbench.backends.braket_aws.results import marginal, read_entries
from qmlbench.backends.braket_aws.terms import Terms
from qmlbench.backends.device import Counts
from qmlbench.backends.qasm import braket_name
from qmlbench.circuits.encodings import build_encoding
from qmlbench.circuits.measurements import overlap_circuit
from qmlbench.circuits.template import ROTATIONS

QUBITS, SHOTS, CIRCUITS = 4, 1000, 4950
SAMPLE = 99  # of the circuits, for the SDK, whose time is the same for each
GARNET = DEVICES["iqm_garnet"]


class Kernel:
    """The ZZ map's fidelity circuits for pairs of random rows, and a result for each."""

    def __init__(self, rows: int) -> None:
        rng, encoding = np.random.default_rng(0), build_encoding("zz", QUBITS)
        self.template = overlap_circuit(encoding.template, "fidelity")
        self.states = encoding.angles(rng.uniform(-1, 1, (rows, QUBITS)))
        self.pairs = np.column_stack(np.triu_indices(rows, 1))
        names = frozenset(map(braket_name, self.template.gates))
        self.terms = Terms(GARNET, names, 0, {}, "")
        shots = {"measurements": rng.integers(2, size=(SHOTS, QUBITS)).tolist()}
        shots["measuredQubits"] = list(range(QUBITS))
        self.executable = json.dumps(shots)
        metadata = {"id": "task", "shots": SHOTS, "deviceId": GARNET.arn}
        echo = {"action": json.loads(next(self.prepare(self.pairs[:1])))}
        self.single = json.dumps(shots | {"taskMetadata": metadata, "additionalMetadata": echo})

    def angles(self, pairs: np.ndarray) -> np.ndarray:
        return self.states[pairs].reshape(len(pairs), -1)

    def prepare(self, pairs: np.ndarray) -> Iterator[str]:
        """Keys, programs and the store's record of each task."""
        draws = np.arange(len(pairs), dtype=np.uint64)
        order = Order(GARNET.arn, self.template, self.angles(pairs), SHOTS, draws)
        packer = Packer(order, self.terms, None, folds=False)
        for pack in packer.packs(list(range(len(order.keys)))):
            json.dumps(order.describe(pack.rows))
            yield packer.action(pack.rows)

    def parse(self, circuits: int) -> list[Counts]:
        """Each task's files, into the store's form and out again."""
        program = json.dumps({"executableResults": ["executables/0.json"]})

        def read(path: str) -> dict:
            return json.loads(program if path.endswith("results.json") else self.executable)

        found = []
        for first in range(0, circuits, GARNET.set_circuits):
            places = range(min(GARNET.set_circuits, circuits - first))
            top = {"programResults": [f"programs/{place}/results.json" for place in places]}
            stored = json.loads(json.dumps(read_entries(top, read, SHOTS)))
            found += [marginal(entry["counts"], range(QUBITS)) for entry in stored]
        return found

    def in_chunks(self) -> None:
        device = backend_spec({"kind": "braket_aws", "device": GARNET.arn}).open(offline=True)
        step = device.chunk_rows(self.template, SHOTS)
        for pairs in np.split(self.pairs, range(step, len(self.pairs), step)):
            sum(map(len, self.prepare(pairs)))
            self.parse(len(pairs))

    def sdk_circuit(self, angles: np.ndarray) -> Circuit:
        """Built from numbers, which is quicker than binding free parameters."""
        circuit = Circuit()
        for gate in self.template.gates:
            angle = gate.angle if gate.slot < 0 else gate.sign * angles[gate.slot]
            getattr(circuit, braket_name(gate))(*gate.qubits, *[angle] * (gate.name in ROTATIONS))
        return circuit

    def sdk_prepare(self) -> None:
        for angles in self.angles(self.pairs[:SAMPLE]):
            self.sdk_circuit(angles).to_ir(IRType.OPENQASM).json()

    def sdk_parse(self, circuits: int = SAMPLE) -> list[dict[str, int]]:
        results = (GateModelQuantumTaskResult.from_string(self.single) for _ in range(circuits))
        return [result.measurement_counts for result in results]


def check_equal(kernel: Kernel) -> None:
    source = json.loads(next(kernel.prepare(kernel.pairs[:1])))["source"]
    theirs = kernel.sdk_circuit(kernel.angles(kernel.pairs[:1])[0])
    np.testing.assert_allclose(
        Circuit.from_ir(source).to_unitary(), theirs.to_unitary(), atol=1e-12
    )
    [ours], [counts] = kernel.parse(1), kernel.sdk_parse(1)
    assert {f"{outcome:0{QUBITS}b}": n for outcome, n in zip(*ours, strict=True)} == counts


def measure() -> Iterator[Row]:
    kernel = Kernel(100)
    check_equal(kernel)
    writing = best_time(lambda: sum(map(len, kernel.prepare(kernel.pairs))), warm=False, repeats=3)
    reading = best_time(lambda: kernel.parse(CIRCUITS), warm=False, repeats=3)
    sdk_writing, sdk_reading = (
        best_time(work, warm=False, repeats=3) * CIRCUITS / SAMPLE
        for work in (kernel.sdk_prepare, kernel.sdk_parse)
    )
    work = f"{CIRCUITS:,} Braket circuits, {QUBITS} qubits, {SHOTS:,} shots"
    peer, note = "Braket SDK, circuit by circuit", f"the SDK is timed on {SAMPLE} and scaled"
    total = sdk_writing + sdk_reading
    yield Row(f"Prepare and parse {work}", writing + reading, peer, total, 5, note=note)
    yield Row("Of that, preparing", writing, peer, sdk_writing)
    yield Row("Of that, parsing", reading, peer, sdk_reading)
    for rows in (100, 300):
        peak = peak_memory(f"from benchmarks.braket import Kernel; Kernel({rows}).in_chunks()")
        yield Row(f"Memory for {rows * (rows - 1) // 2:,} such circuits", peak, unit="GiB")
