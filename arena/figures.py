"""How numbers are written in sentences and tables."""

import math

UNDEFINED = "-"


def elo(value: float) -> str:
    """Return a signed Elo figure.

    >>> elo(29.43), elo(-0.01), elo(math.inf), elo(math.nan)
    ('+29.4', '0.0', '+inf', '-')
    """
    if math.isnan(value):
        return UNDEFINED
    return f"{value:+.1f}" if round(value, 1) else "0.0"


def interval(low: float, high: float) -> str:
    return f"{elo(low)} to {elo(high)}" if math.isfinite(low) or math.isfinite(high) else UNDEFINED


def number(value: float, places: int = 0) -> str:
    return f"{value:,.{places}f}" if math.isfinite(value) else UNDEFINED


def tenths(value: float) -> str:
    return number(value, 1)


def percent(share: float) -> str:
    return f"{share:.1%}" if math.isfinite(share) else UNDEFINED


def chance(probability: float) -> str:
    """Return a percentage that never claims certainty."""
    return ">99.9%" if probability > 0.999 else "<0.1%" if probability < 0.001 else percent(probability)


def split(black: float, white: float) -> str:
    decisive = black + white
    return f"{black / decisive:.1%} : {white / decisive:.1%}" if decisive else UNDEFINED


def p_value(p: float) -> str:
    return UNDEFINED if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def duration(seconds: float) -> str:
    """Return a length of time in the unit that suits it.

    >>> duration(95), duration(1800), duration(9000), duration(400_000)
    ('95 s', '30 min', '2.5 h', '4.6 days')
    """
    for unit, size in (("days", 86400), ("h", 3600)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds / 60:.0f} min" if seconds >= 120 else f"{seconds:.0f} s"
