"""Measures each host's speed once, for a run that scales its clocks."""

import pickle
from dataclasses import replace

from arena.config.time_control import parse_limit
from arena.errors import InputError
from arena.farm.messages import Probe, Probed
from arena.farm.ray.link import Link
from arena.farm.ray.wire import Plan

_SAMPLE_MS = 250


class Speeds:
    def __init__(self, plan: Plan) -> None:
        self._reference_nps = plan.conditions.reference_nps
        # Searches of a fixed time, since a short one under a node limit would measure mostly its overhead.
        player = plan.baseline if plan.baseline.limit.timed else replace(plan.baseline, limit=parse_limit("b1000"))
        self._probe = Probe(player, plan.conditions, "startpos", sample_ms=_SAMPLE_MS)
        self._scales: dict[str, float] = {}
        self._measuring: dict[str, Link] = {}

    def scale(self, link: Link) -> float | None:
        """Return the factor for this slot's clocks, or see that its node is being measured and return None."""
        if not self._reference_nps:
            return 1
        if link.node not in self._scales and (link.node not in self._measuring or self._measuring[link.node].ended):
            self._measuring[link.node] = link
            link.send(pickle.dumps([self._probe]), 1)
        return self._scales.get(link.node)

    def take(self, node: str, reply: object) -> None:
        assert self._reference_nps
        if not isinstance(reply, Probed):
            self._scales[node] = 1  # the baseline runs nowhere, as the run is about to find
        elif reply.nps:
            self._scales[node] = round(self._reference_nps / reply.nps, 4) or 0.0001
        else:
            raise InputError(
                f"reference_nps needs a baseline that reports its nodes, and {self._probe.player.name} reports none. "
                "Remove it from [farm]."
            )
