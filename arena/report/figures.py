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
    unit, size = ("hours", 3600) if seconds >= 5400 else ("minutes", 60) if seconds >= 90 else ("seconds", 1)
    return f"{seconds / size:,.1f} {unit}"
