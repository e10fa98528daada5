"""Paid results are keyed by these values, so they are pinned to independent ones."""

import hashlib

import numpy as np

from qmlbench.core.hashing import digest
from qmlbench.core.seeds import draw_ids, row_ids


def test_a_digest_is_the_sha256_of_readable_json():
    assert digest("a", {"y": 1, "x": None}) == hashlib.sha256(b'["a",{"x":null,"y":1}]').hexdigest()


def test_draw_ids_are_splitmix64():
    assert draw_ids(0).tolist() == [0xE220A8397B1DCDAF]  # that generator's first output from seed 0
    assert len(np.unique(draw_ids(np.arange(100)[:, None], np.arange(100)))) == 10_000


def test_a_row_s_id_ignores_last_bits_and_companions():
    assert row_ids([[0.3, -0.0]])[0] == row_ids([[1, 2], [0.1 + 0.2, 0]])[1]
