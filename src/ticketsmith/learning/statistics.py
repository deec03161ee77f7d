"""How sure a difference between two rates is."""

from math import comb, hypot, sqrt

Z = 1.96


def wilson(hits: int, trials: int) -> tuple[float, float]:
    """95% bounds on a share."""
    if not trials:
        return 0.0, 1.0
    middle = (hits + Z**2 / 2) / (trials + Z**2)
    reach = Z * sqrt(hits * (trials - hits) / trials + Z**2 / 4) / (trials + Z**2)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def change_interval(before: tuple[int, int], after: tuple[int, int]) -> tuple[float, float]:
    """Newcombe's 95% bounds on the second share less the first. Each is hits and trials."""
    (old_low, old_high), (new_low, new_high) = wilson(*before), wilson(*after)
    old, new = (hits / trials if trials else 0.0 for hits, trials in (before, after))
    low, high = (
        new - old - hypot(new - new_low, old_high - old),
        new - old + hypot(new_high - new, old - old_low),
    )
    return round(low, 4), round(high, 4)


def sign_test(wins: int, losses: int) -> float:
    """The chance of so uneven a split between two that are equally good (McNemar's exact test)."""
    tail = sum(comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << (wins + losses)))
