"""Two cheap asymmetric circuits, run before anything else is bought on a device."""

from itertools import count
from math import pi

import numpy as np

from qmlbench.analysis.prices import DevicePrice
from qmlbench.backends.braket_aws.keys import Order
from qmlbench.backends.braket_aws.store import Store
from qmlbench.circuits.expressions import Expressions, Node
from qmlbench.circuits.template import Gate, Template

# Each qubit reads differently down the two rows, so any mix-up of the three shows.
PATTERNS = ("100", "110")
_SHOTS = 30

_NAMES = ("a", "b", "c")
_FLIPS = Template(
    3,
    tuple(Gate("rx", (qubit,), slot=qubit) for qubit in range(3)),
    Expressions(_NAMES, tuple(Node("parameter", leaf=name) for name in _NAMES), (0, 1, 2)),
)


def current_check(store: Store, prices: DevicePrice) -> Order:
    """The first check that is not known to have failed, so a bad day bars no device for good."""
    angles = pi * np.array([list(pattern) for pattern in PATTERNS], float)
    shots = max(_SHOTS, prices.min_shots)
    checks = (Order(prices.arn, _FLIPS, angles, shots, np.full(2, n, np.uint64)) for n in count())
    return next(check for check in checks if not misreadings(store, check))


def misreadings(store: Store, check: Order) -> list[str]:
    """How the stored results of a check differ from the prepared states."""
    wrong = []
    for prepared, key in zip(PATTERNS, store.keys_of(check), strict=True):
        if task := store.source(key):
            counts = store.results(task)[key]["counts"]
            ones = np.average(np.array([*map(list, counts)], int), 0, list(counts.values()))
            read = "".join("1" if share > 0.5 else "0" for share in ones)
            if read != prepared:
                wrong.append(f"{prepared} read as {read}")
    return wrong
