"""Reads the score, depth and nodes of a search out of its `info` lines."""

import re

from arena.records import MATE, MATE_THRESHOLD, NO_SCORE

# The fields come in any order, even after the moves. Free text runs to the end of the line.
_FIELDS = re.compile(
    rb"""[ \t]*+info(?:\ ++(?:
          depth\ ++(\d{1,4}+)\b
        | nodes\ ++(\d{1,15}+)\b
        | score\ ++(?:cp\ ++([-+]?+\d{1,15}+)|mate\ ++([-+]\d{0,4}|\d{1,4}))
        | multipv\ ++(\d++)
        | (lowerbound|upperbound)
        | pv\ [\ -i]*+(?=[\r\n])  # moves to the end of the line, at one stroke: every keyword has a later letter
        | (?!string\ )\S++(?:\ \d++\b)?+
    ))*""",
    re.VERBOSE,
)
# The last line of most searches by YaneuraOu and its relatives. Reading it so saves a tenth of the cost of a move.
_USUAL_LINE = re.compile(
    rb"\ninfo depth (\d{1,4}+) seldepth \d++(?: multipv 1)?+ score cp (-?+\d{1,8}+) nodes (\d{1,15}+)"
    rb"(?: (?:nps|time|hashfull) \d++)*+ pv [ -i]*+[\r\n]"
)


def read_line(text: bytes, start: int) -> tuple[int, int, int]:
    """Return the score, depth and nodes on the line at `start`.

    A second-best candidate has no score or depth, and a bound is no score.
    """
    if not (match := _FIELDS.match(text, start)):
        return NO_SCORE, 0, 0
    depth, nodes, centipawns, mate, candidate, bound = match.groups(b"")
    if candidate and candidate != b"1":
        return NO_SCORE, 0, int(nodes or 0)
    if bound:
        score = NO_SCORE
    elif centipawns:
        score = int(centipawns)
        if not -MATE_THRESHOLD < score < MATE_THRESHOLD:
            score = MATE_THRESHOLD - 1 if score > 0 else 1 - MATE_THRESHOLD
    elif mate:
        # `mate 0` and `mate -0` mean that the mover is mated, and a bare sign gives no length.
        plies = int(mate.lstrip(b"+-") or 0)
        score = plies - MATE if mate.startswith(b"-") or mate == b"0" else MATE - plies
    else:
        score = NO_SCORE
    return score, int(depth or 0), int(nodes or 0)


def last_report(text: bytes, end: int) -> tuple[int, int, int]:
    """Return the best candidate's last exact score before `end` with its depth, and the last node count.

    `text` begins with a line end. Reading backward makes the cost independent of how much the engine prints.
    """
    end = text.rfind(b"\n", 0, end)
    if usual := _USUAL_LINE.match(text, text.rfind(b"\n", 0, end)):
        return int(usual[2]), int(usual[1]), int(usual[3])
    last_depth = last_nodes = 0
    while (end := text.rfind(b"\n", 0, end)) >= 0:
        score, depth, nodes = read_line(text, end + 1)
        if score != NO_SCORE:
            return score, depth or last_depth, last_nodes or nodes
        last_depth, last_nodes = last_depth or depth, last_nodes or nodes
    return NO_SCORE, last_depth, last_nodes
