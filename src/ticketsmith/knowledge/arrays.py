"""The few moves on arrays that indexing and ranking are made of."""

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


def spans(starts: Integers, lengths: Integers) -> Integers:
    """`range(start, start + length)` for each pair, end to end."""
    numbers: Integers = np.arange(lengths.sum())
    numbers += np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return numbers


def run_starts(values: NDArray[np.integer]) -> Integers:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.concatenate([np.ones(min(len(values), 1), bool), values[1:] != values[:-1]]))


def totals(groups: Integers, values: Floats, size: int) -> Floats:
    """The sum of the values in each of `size` groups."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def relative(values: Floats) -> Floats:
    """As shares of the largest."""
    return values / max(float(values.max(initial=0)), 1e-9)


def largest(groups: Integers, values: Floats, size: int) -> Floats:
    """The largest value in each of `size` groups, or 0."""
    found = np.zeros(size)
    np.maximum.at(found, groups, values)
    return found
