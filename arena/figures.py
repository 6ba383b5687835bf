"""How numbers are written in sentences and tables."""

import math

from arena.language import _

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
    known = math.isfinite(low) or math.isfinite(high)
    return _("{low} to {high}").format(low=elo(low), high=elo(high)) if known else UNDEFINED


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


def duration(seconds: float) -> str:
    """Return a length of time in the unit that suits it.

    >>> duration(95), duration(1800), duration(9000), duration(400_000)
    ('95 s', '30 min', '2.5 h', '4.6 days')
    """
    units = {86400: _("{count:,.1f} days"), 3600: _("{count:,.1f} h"), 60: _("{count:.0f} min"), 1: _("{count:.0f} s")}
    size = next((size for size in units if seconds >= 2 * size), 1)
    return units[size].format(count=seconds / size)
