PERCENT_OFF = {"SAVE10": 10, "SAVE20": 20}


def discount(cents: int, coupon: str | None) -> int:
    """What the coupon takes off, rounded down to a whole cent."""
    return cents * PERCENT_OFF[coupon] // 100 if coupon else 0
