"""Keeps as many actors as the run may have, and decides what becomes of each."""

import itertools
import pickle
from collections.abc import Callable
from concurrent.futures import wait
from time import monotonic

from arena import __version__
from arena.errors import ArenaError
from arena.farm.messages import Host, Joined, Lost, Probed
from arena.farm.ray.agenda import Agenda
from arena.farm.ray.depot import Depot
from arena.farm.ray.link import Link
from arena.farm.ray.nodes import Nodes
from arena.farm.ray.sharing import Claim, allowance
from arena.farm.ray.speeds import Speeds
from arena.farm.ray.survey import Survey
from arena.farm.ray.trials import Trials
from arena.farm.ray.wire import (
    LOCAL,
    Command,
    Dismiss,
    Doubt,
    Plan,
    Question,
    Replies,
    Report,
    Submit,
    TimeScale,
    Want,
)

_REVIEW_S = 0.25
_IDLE_S = 2
_PATIENCE_S = 10
_VISIT_S = 90
_CLOSE_S = 3
_LEAST_DEMAND = 32
"""Actors that wait for room are the autoscaler's demand. There are up to this many, or as many as the cluster holds."""
_MOST_AT_ONCE = 100
_MOST_FAILED_STARTS = 100
_SET_ASIDE = "its games were set aside. `arena hosts --restore` undoes that."


class Fleet:
    def __init__(self, plan: Plan, folder: str, agenda: Agenda, report: Callable[[Report], None]) -> None:
        self._plan = plan
        self._agenda = agenda
        self._report = report
        self._survey = Survey()
        self._nodes = Nodes(plan, folder, self._survey, report)
        self._depot = Depot()
        self._speeds = Speeds(plan)
        self._trials = Trials(self._nodes.usable, self._visit, self._exclude)
        self._numbers = itertools.count(plan.first_slot)
        self._links: dict[Link, None] = {}
        self._slots: dict[int, Link] = {}
        self._problems: dict[str, str] = {}
        self._dismissed: set[str] = set()
        self._wanted = self._failed_starts = 0
        self._has_played = False
        self._had_slots_at = monotonic()
        if plan.settings.pin:
            self._nodes.say("", "`pin` has no effect on Ray, which shares a node's cores among runs.")
        agenda.later(0, self._review)

    def obey(self, command: Command) -> None:
        match command:
            case Submit(slot, tasks, parcel) if link := self._slots.get(slot):
                link.send(parcel, tasks)
            case Want(slots):
                self._wanted = slots
            case Dismiss(host):
                self._dismissed.add(host)
                for node in {link.node for link in self._slots.values() if self._nodes.name(link.node) == host}:
                    self._shut_out(node, _SET_ASIDE)

    def close(self) -> None:
        closing = [link.end() for link in (*self._links, *self._trials.visitors) if link.node]
        self._survey.close()
        wait([future for future in closing if future], _CLOSE_S)

    def greeted(self, link: Link, problem: str) -> None:
        self._failed_starts = 0
        if problem:
            self._problems[link.node] = problem
        self._admit(link)

    def replied(self, link: Link, parcel: bytes) -> None:
        if link.slot is not None:
            self._has_played = True
            self._report(Replies(link.slot, parcel))
            if link.draining and not link.unanswered:
                self._release(link)
        elif link in self._trials.visitors:
            self._trials.replied(link, isinstance(pickle.loads(parcel)[0], Probed))
        else:
            self._speeds.take(link.node, pickle.loads(parcel)[0])

    def asked(self, link: Link, question: Question) -> None:
        if isinstance(question, Doubt):
            self._trials.doubt(link, question)
        else:
            self._agenda.when_done(self._depot.serve(question), lambda future: link.answer(future.result()))

    def remarked(self, link: Link, text: str) -> None:
        self._nodes.say(link.node, text)

    def lost(self, link: Link, cause: str) -> None:
        if link in self._trials.visitors:
            self._trials.dismiss(link)
            return
        self._release(link, cause)
        if not link.node:
            self._failed_starts += 1
            if self._failed_starts > _MOST_FAILED_STARTS and not self._slots:
                raise ArenaError(f"Ray cannot start a slot ({cause}). The logs under /tmp/ray on its nodes say why.")
        elif not any(other.node == link.node for other in self._links):
            self._nodes.vacate(link.node)

    def _review(self) -> None:
        self._agenda.later(_REVIEW_S, self._review)
        if self._survey.head_is_silent:
            raise ConnectionError("the head does not answer")
        now = monotonic()
        for link in (*self._links, *self._trials.visitors):
            if link.node and link.slot is None and not link.ended:
                self._admit(link)
            if not link.ended:
                link.tend(now)
        for visitor in [link for link in self._trials.visitors if not link.node and now - link.active_at > _VISIT_S]:
            self._trials.dismiss(visitor)
        for text in self._depot.remarks():
            self._nodes.say("", text)
        self._resize(now)

    def _admit(self, link: Link) -> None:
        """Take a placed actor as far as it can go now towards being a slot."""
        node, nodes = link.node, self._nodes
        if not (machine := self._survey.machines.get(node)):
            return  # the next survey will have it
        if node in self._problems:
            self._exclude(node, self._problems[node])
        if node in nodes.excluded:
            if not link.ended:
                self.lost(link, "")
            return
        if not link.admitted:
            link.admitted = True
            link.send(nodes.admission(node, machine), 0)
            if link in self._trials.visitors:
                link.send(self._trials.errand(link), 1)
        name = nodes.name(node)
        if link in self._trials.visitors:
            return
        if name in self._dismissed:
            self._shut_out(node, _SET_ASIDE)
        elif scale := self._speeds.scale(link):
            link.send(pickle.dumps([TimeScale(scale)]), 0)
            link.slot, link.active_at = next(self._numbers), monotonic()
            self._slots[link.slot] = link
            self._report(Joined(link.slot, Host(name, scale)))

    def _resize(self, now: float) -> None:
        capacity = sum(self._nodes.usable().values())
        placed = [link for link in self._links if link.node]
        claim = self._survey.claim = Claim(self._wanted, len(placed), capacity)
        allowed = allowance(claim, self._survey.others)
        demand = 0 if self._plan.address == LOCAL else max(_LEAST_DEMAND, capacity)
        missing = min(allowed, capacity + demand) - len(self._links)
        for _ in range(min(missing, _MOST_AT_ONCE)):
            self._links[Link(__version__, self._nodes.slot_options(), self._agenda, self)] = None
        if missing < 0:
            for link in [link for link in self._links if not link.node][missing:]:
                self._release(link)
        # Whole nodes are given up first, since another run's slots may be wider.
        placed.sort(key=lambda link: (not link.draining, bool(link.unanswered), link.node))
        yielding = allowed < self._wanted
        for rank, link in enumerate(placed):
            surplus = rank < len(placed) - allowed
            link.draining = surplus and yielding
            if surplus and not link.unanswered and (yielding or now - link.active_at > _IDLE_S):
                self._release(link)
        if placed or not self._wanted:
            self._had_slots_at = now
        else:
            self._explain_waiting(capacity, now - self._had_slots_at)

    def _explain_waiting(self, capacity: int, waited_s: float) -> None:
        nodes, settings = self._nodes, self._plan.settings
        if not capacity and nodes.excluded and not self._has_played:
            reasons = " ".join(f"{nodes.name(node)}: {reason}" for node, reason in list(nodes.excluded.items())[:5])
            raise ArenaError(f"no node of the cluster can play. {reasons}")
        if waited_s > _PATIENCE_S and self._plan.address != LOCAL:
            gpus = f", {settings.gpus:g} GPU(s)" if settings.gpus else ""
            state = "free" if capacity else "at all"
            needs = f"{settings.threads} CPU(s){gpus} and {settings.memory_mb:,} MB"
            fix = "" if capacity else " Add a larger one, or lower `threads`, `hash` or `gpus`."
            nodes.say("", f"Waiting for a node: a slot needs {needs}, and no usable node has that {state}.{fix}")

    def _visit(self, node: str) -> Link:
        return Link(__version__, self._nodes.visitor_options(node), self._agenda, self)

    def _exclude(self, node: str, reason: str) -> None:
        if node not in self._nodes.excluded:
            self._nodes.say(node, f"is excluded, since {reason}")
            self._shut_out(node, reason)

    def _shut_out(self, node: str, reason: str) -> None:
        self._nodes.excluded[node] = reason
        # Actors that still wait for room are replaced by ones that avoid this node.
        for link in [link for link in self._links if link.node in (node, "")]:
            self._release(link)

    def _release(self, link: Link, cause: str = "") -> None:
        del self._links[link]
        link.end()
        if link.slot is not None:
            del self._slots[link.slot]
            self._report(Lost(link.slot, cause))
