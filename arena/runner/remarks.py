"""What users should know of players that have passed their checks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping

from arena.config.values import Player
from arena.errors import listed
from arena.farm.probe_messages import Probed
from arena.identity.signature import is_telling
from arena.language import Message


def remarks(everyone: Mapping[str, tuple[Player, Probed]], new: Collection[str]) -> Iterator[str]:
    """Yield the warnings that concern any of the `new` players."""

    def groups(key: Callable[[Player], Hashable]) -> list[list[str]]:
        found = defaultdict(list)
        for name, (player, _) in everyone.items():
            found[key(player)].append(name)
        return [names for names in found.values() if len(names) > 1 and any(name in new for name in names)]

    for name, (player, probed) in everyone.items():
        yield from (f"{player.engine}: {warning}." for warning in probed.warnings if name in new)
    for names in groups(lambda player: (player.fingerprint, player.limit)):
        if all(everyone[name][0].place is not None for name in names):
            yield Message("{players} are byte-identical snapshots.", players=listed(names))
        elif len({everyone[name][0].engine for name in names}) > 1:  # a tune plays its engine against a copy
            yield Message("{players} are identical: they have the same files and settings.", players=listed(names))
    for names in groups(lambda player: (player.engine, *player.swept.items())):
        players = [everyone[name][0] for name in names]
        if players[0].place is not None and not any(is_telling(player.signature) for player in players):
            engine = players[0].engine
            yield Message("{engine} never repeats a search, so its snapshots cannot be compared.", engine=engine)
    for names in groups(lambda player: player.program):
        yield from _uneven_option_files({name: everyone[name][1] for name in names})


def _uneven_option_files(probes: Mapping[str, Probed]) -> Iterator[str]:
    """Name the players of one program whose eval_options.txt sets them apart from the others."""
    for option in dict.fromkeys(option for probed in probes.values() for option in probed.pinned):
        by_value = defaultdict(list)
        for name, probed in probes.items():
            default = probed.offered[option].default if option in probed.offered else ""
            by_value[probed.sent.get(option, default)].append(name)
        for value, names in by_value.items():
            others = [name for other, group in by_value.items() if other != value for name in group]
            pinned = [name for name in names if option in probes[name].pinned]
            if others and pinned:
                yield Message(
                    "An options file gives {players} {option}={value}, unlike {others}.",
                    players=listed(pinned),
                    option=option,
                    value=value,
                    others=listed(others),
                )
