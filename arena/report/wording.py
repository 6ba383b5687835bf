"""The words that reports use for the store's codes."""

from arena.language import N_, _
from arena.records import PlayerState, Reason

_REASONS = {
    Reason.CHECKMATE: N_("checkmate"),
    Reason.NO_LEGAL_MOVE: N_("no-legal-move"),
    Reason.RESIGN: N_("resign"),
    Reason.REPETITION: N_("repetition"),
    Reason.PERPETUAL_CHECK: N_("perpetual-check"),
    Reason.DECLARATION: N_("declaration"),
    Reason.FALSE_DECLARATION: N_("false-declaration"),
    Reason.TRY: N_("try"),
    Reason.ILLEGAL_MOVE: N_("illegal-move"),
    Reason.MAX_PLIES: N_("max-plies"),
    Reason.TIME: N_("time"),
    Reason.CRASH: N_("crash"),
    Reason.HANG: N_("hang"),
    Reason.ADJUDICATION: N_("adjudication"),
}
_PLAYER_STATES = {
    PlayerState.DISABLED: N_("disabled"),
    PlayerState.DELETED: N_("deleted"),
    PlayerState.ABSENT: N_("not entered"),
}
_RUN_STATES = {
    "running": N_("running"),
    "done": N_("done"),
    "interrupted": N_("interrupted"),
    "failed": N_("failed"),
    "silent": N_("silent"),
    "killed": N_("killed"),
}


def ending(reason: str) -> str:
    return _(_REASONS[Reason(reason)])


def player_state(state: str) -> str:
    """Return the mark of a player that no longer plays, and nothing for one that does."""
    return "" if state == PlayerState.PLAYING else _(_PLAYER_STATES[PlayerState(state)])


def run_state(state: str) -> str:
    return _(_RUN_STATES[state])
