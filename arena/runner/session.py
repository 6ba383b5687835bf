"""All that comes before the first game: the book, the farm, the players' checks and the estimate."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from arena.config.identity import Library
from arena.config.load import Config
from arena.config.schema import MAX_SLOTS
from arena.config.values import Player, SlotSettings
from arena.errors import ArenaError, InputError
from arena.farm.dispatch import Dispatcher
from arena.farm.local import LocalFarm
from arena.farm.messages import Farm, Host, Probed, Unplayable
from arena.openings.book import Book, load_book
from arena.runner.capacity import Machine, measured_slot_mb, slot_settings
from arena.runner.notices import Notices
from arena.runner.preflight import Checked, Preflight


@dataclass(frozen=True)
class Session:
    config: Config
    book: Book
    baseline: str
    checked: list[Checked]
    library: Library
    dispatcher: Dispatcher
    preflight: Preflight
    notices: Notices
    slots: int
    """The most that may be opened."""
    local: bool


@contextmanager
def open_session(
    config: Config,
    players: Sequence[Player],
    library: Library,
    notices: Notices,
    *,
    slots: int | None,
    ray: str | None,
    admit: Callable[[Host], int | None] = lambda _: 1,
    log_folder: Path | None = None,
    times_search: bool = False,
) -> Iterator[Session]:
    baseline = config.baseline(players)
    assert baseline
    settings = slot_settings(config, players, log_folder)
    if log_folder:
        log_folder.mkdir(exist_ok=True)
    machine = Machine()
    most = slots or MAX_SLOTS
    embedded = machine.slots(slots, settings.threads, settings.memory_mb) if ray == "local" else None
    with closing(_open_farm(ray, settings, config, library, baseline, embedded)) as farm:
        # Slots start up while the book and the snapshots are read.
        farm.want(most if ray else min(most, machine.slots(None, settings.threads, settings.memory_mb)))
        book = _read_book(config, notices)
        dispatcher = Dispatcher(farm, notices, admit)
        preflight = Preflight(config, library, dispatcher, notices, baseline=baseline.name, position=book[0])
        preflight.times_search = times_search
        checked = preflight.check_all(players)
        for player, outcome in checked:
            if player.name == baseline.name and isinstance(outcome, Unplayable):
                raise ArenaError(f"the baseline {player.name} cannot play: {outcome.cause}")
        if not ray:
            slot_mb = measured_slot_mb(outcome for _, outcome in checked if isinstance(outcome, Probed))
            most = machine.slots(slots, settings.threads, slot_mb)
            if most * settings.threads > machine.cores and any(control.player.timed for control in config.controls):
                notices.warn(
                    f"{most} slot(s) of {settings.threads} thread(s) share {machine.cores} core(s), "
                    "so engines get less than their time."
                )
        yield Session(
            config, book, baseline.name, checked, library, dispatcher, preflight, notices, most, local=not ray
        )


def _open_farm(
    ray: str | None, settings: SlotSettings, config: Config, library: Library, baseline: Player, embedded: int | None
) -> Farm:
    if ray:
        from arena.farm.ray.farm import RayFarm

        baseline = config.under(config.controls[0], library.identify(baseline), is_baseline=True)
        return RayFarm(ray, settings, baseline, config.conditions, embedded)
    if config.conditions.reference_nps:
        raise InputError(
            f"{config.document.place(('farm', 'reference_nps'))}: it needs --ray. Give that, or remove it."
        )
    return LocalFarm(settings)


def _read_book(config: Config, notices: Notices) -> Book:
    match = config.match
    pairs = None if match.mode == "sprt" and not match.games else (config.games + 1) // 2
    book = load_book(config.book_path, plies=match.opening_plies, seed=match.seed)
    for note in book.notes:
        notices.say(note)
    if pairs and len(book) < pairs:
        notices.warn(
            f"The book is too small: {2 * pairs:,} games need {pairs:,} openings, and it has {len(book):,}. "
            "Openings will repeat, and a game that repeats another is no new evidence."
        )
    return book
