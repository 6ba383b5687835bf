"""The ways in which talking to an engine can fail."""

from typing import Literal

SetupStage = Literal["start", "options", "load", "changed", "clock"]


class SetupError(Exception):
    """The engine cannot be brought to the board. This says nothing of its strength."""

    def __init__(self, stage: SetupStage, cause: str, player: str = "") -> None:
        super().__init__(cause)
        self.stage: SetupStage = stage
        self.player = player
        """Its name, where the task has two players."""


class ResourceError(Exception):
    """The system has no room for another engine."""


class SilenceError(Exception):
    """The engine did not answer by its deadline."""


class ExitError(Exception):
    """The engine's process ended."""

    def __init__(self, status: int | None) -> None:
        super().__init__("it closed its output" if status is None else f"it exited with status {status}")
        # SIGHUP, SIGINT, SIGKILL and SIGTERM come from outside. A shell reports its child's as 128 + the number.
        self.killed = status is not None and (-status if status < 0 else status - 128) in (1, 2, 9, 15)


class StallError(Exception):
    """The machine, and not the engine, lost time during a timed search."""

    def __init__(self, cause: str, denied_share: float = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.denied_share = denied_share
