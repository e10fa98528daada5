"""Telling a model's failure, which a study outlives, from trouble that stops the job."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from qmlbench.core.errors import RunStopped
from qmlbench.models.base import Prediction

log = logging.getLogger(__name__)


class ModelFailed(Exception):
    """A model raised, or gave numbers that are not finite."""


@contextmanager
def model_code() -> Iterator[None]:
    """Turn a model's errors into its failure. Trouble with the machine stops the job instead."""
    try:
        yield
    except (RunStopped, MemoryError, ModelFailed):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno and not isinstance(error, FileNotFoundError):
            raise
        log.info("A model raised:", exc_info=True)
        raise ModelFailed(f"{type(error).__name__}: {error}") from error


def finite(prediction: Prediction) -> Prediction:
    scores = prediction.scores
    if not np.isfinite(prediction.values).all() or (scores is not None and np.isnan(scores).any()):
        raise ModelFailed("the model diverged: its predictions are not finite")
    return prediction
