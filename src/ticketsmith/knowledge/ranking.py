"""A weighted sum of signals, turned into probabilities. `benchmarks/locate/fit.py` writes the weights."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from ticketsmith.knowledge.arrays import Floats

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
Weights = Mapping[str, Mapping[str, float]]


@cache
def fitted_weights() -> Weights:
    weights: Weights = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


def weighted_sum(signals: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    total: Floats = np.sum([weight * signals[name] for name, weight in weights.items()], axis=0)
    return total


def probabilities(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(initial=-np.inf))
    return odds / max(odds.sum(), 1.0)
