"""Images whose columns (bars) or rows (stripes) each have one colour."""

from math import isqrt
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from qmlbench.backends.outcomes import bits_of
from qmlbench.core.distributions import MOST_BITS, frequencies
from qmlbench.core.errors import InputError
from qmlbench.datasets.base import Features, Generated
from qmlbench.datasets.bit_strings import drawn_from
from qmlbench.datasets.data import Data


class BarsAndStripes(Generated):
    """Noisy ±1 images of bars or of stripes, or their bits as a generative target."""

    task: Literal["classification", "generative"] = "classification"  # type: ignore[assignment]
    """With `generative`, the target is uniform on the images, and they have no noise."""
    features: Features = 4
    """The number of pixels, laid out as near to a square as they can be."""
    noise: Annotated[float, Field(ge=0)] = 0.5
    """The standard deviation of the noise on each pixel."""

    @field_validator("features")
    @classmethod
    def _fills_an_image(cls, pixels: int) -> int:
        if image_shape(pixels)[0] == 1:
            raise InputError(f"{pixels} pixels fill no image of 2 by 2 or more. Try 4, 6, 9 or 16.")
        return pixels

    @model_validator(mode="after")
    def _can_be_a_target(self) -> Self:
        if self.task == "generative" and (self.features > MOST_BITS or self.validation_rows < 2):
            raise InputError(f"a target needs at most {MOST_BITS} pixels, and 2 validation rows.")
        return self

    def generate(self, rng: np.random.Generator, rows: int) -> Data:
        if self.task == "generative":
            return drawn_from(frequencies(all_images(*image_shape(self.features))), rng, rows)
        striped = np.arange(rows) % 2
        images = draw_images(rng, striped, *image_shape(self.features))
        return Data(rng.normal(2.0 * images - 1, self.noise), striped, classes=("bars", "stripes"))


def image_shape(pixels: int) -> tuple[int, int]:
    height = max(side for side in range(1, isqrt(pixels) + 1) if pixels % side == 0)
    return height, pixels // height


def all_images(height: int, width: int) -> np.ndarray:
    """(images, height · width) bits: every image of bars or stripes, the two plain ones too."""
    stripes = bits_of(np.arange(2**height), height).repeat(width, axis=1)
    bars = np.tile(bits_of(np.arange(2**width), width), height)
    return np.vstack([stripes, bars[1:-1]])


def draw_images(
    rng: np.random.Generator, striped: np.ndarray, height: int, width: int
) -> np.ndarray:
    """(rows, height · width) bits, row by row. No image is of one colour, which would be both."""

    def mixed(length: int) -> np.ndarray:
        bits = np.zeros((len(striped), length), np.uint8)
        while (plain := bits.min(axis=1) == bits.max(axis=1)).any():
            bits[plain] = rng.integers(2, size=(plain.sum(), length))
        return bits

    images = np.where(striped[:, None, None], mixed(height)[:, :, None], mixed(width)[:, None, :])
    return images.reshape(len(striped), -1)
