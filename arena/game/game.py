"""Plays one game between two ready engines."""

from arena.config.values import Conditions
from arena.game.adjudication import Adjudicator
from arena.game.seat import Seat
from arena.records import FAULTS, NO_SCORE, SEARCH_LAYOUT, Effort, Ending, Game, Reason, Side
from arena.shogi.referee import Referee, legal_move
from arena.usi.engine import BestMove
from arena.usi.errors import ExitError, SilenceError


def play_game(black: Seat, white: Seat, position: str, conditions: Conditions, *, excuse_kills: bool) -> Game:
    """Play from `position`. Raises StallError; and with `excuse_kills`, ExitError for a kill from outside."""
    seats = (black, white)
    referee = Referee(position, rule=conditions.declaration, max_plies=conditions.max_plies)
    adjudication = conditions.adjudication
    adjudicator = adjudication and Adjudicator(adjudication, f"{black.name} {white.name} {position}")
    first = turn = referee.board.turn
    for seat in seats:
        seat.engine.new_game(wait=black.timed or white.timed)
    for seat in seats:
        seat.engine.await_new_game(conditions.move_timeout_s)
    for side, seat in enumerate(seats):
        seat.begin(black, white, first_ply=side != first)
    history = f"position {position}".encode()
    joint = b" " if " moves " in position else b" moves "
    answers: list[BestMove] = []
    try:
        while True:
            seat = seats[turn]
            answers.append(answer := seat.think(history))
            ending = referee.play(answer[0])
            if ending or (adjudicator and (ending := adjudicator.judge(turn, answer[2]))):
                cause = f"it answered {answer[0][:40]!a}"
                break
            history += joint + answer[0].encode()
            joint = b" "
            if seat.ponders and legal_move(referee.board, seat.engine.ponder_move):
                seat.ponder(history + joint + seat.engine.ponder_move.encode())
            turn = 1 - turn
    except (SilenceError, ExitError) as error:
        if isinstance(error, ExitError) and error.killed and excuse_kills:
            raise
        late = Reason.TIME if seat.clock.runs else Reason.HANG
        ending = Ending(Side(1 - turn), Reason.CRASH if isinstance(error, ExitError) else late)
        cause = str(error)
        answers.append(("", seat.engine.connection.waited_s * 1000, NO_SCORE, 0, 0))
        if seat.clock.runs:
            seat.clock.charge(answers[-1][1], 0)

    assert ending
    _, times, scores, depths, nodes = zip(*answers, strict=True)
    turns = (slice(first, None, 2), slice(1 - first, None, 2))
    black_effort, white_effort = (_effort(seats[side], times[turns[side]], nodes[turns[side]]) for side in Side)
    return Game(
        black.name,
        white.name,
        position,
        " ".join(referee.moves),
        *ending,
        packed_searches=b"".join(map(SEARCH_LAYOUT.pack, times, scores, depths, nodes)),
        efforts=(black_effort, white_effort),
        detail=f"{seat.name}: {cause}\n{seat.engine.last_lines()}" if ending.reason in FAULTS else "",
        audit=adjudicator.audit(times) if adjudicator else None,
    )


def _effort(seat: Seat, times: tuple[float, ...], nodes: tuple[int, ...]) -> Effort:
    clock = seat.clock
    return Effort(
        len(times), sum(times), clock.given_ms(len(times)), sum(nodes), clock.overruns, clock.worst_overrun_ms
    )
