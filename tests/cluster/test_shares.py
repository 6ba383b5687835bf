import random

from arena.farm.ray.shares import Claim, allowance


def test_a_run_alone_or_beside_satisfied_runs_asks_for_all_it_wants():
    own = Claim(wanted=500, held=4, capacity=8)
    assert allowance(own, []) == allowance(own, [Claim(500, 4, 8)]) == allowance(own, [Claim(9, 0, 0)]) == 500


def test_shares_are_parts_of_the_cluster_and_not_numbers_of_slots():
    assert allowance(Claim(500, 16, 16), [Claim(wanted=500, held=0, capacity=4)]) == 8


def test_runs_settle_with_the_cluster_full_and_nobody_starved():
    rng = random.Random(0)
    for _ in range(300):
        capacity = rng.randint(4, 40)
        wants = [rng.randint(1, 50) for _ in range(rng.randint(2, 4))]
        held = [0] * len(wants)
        for _ in range(6):
            for run, wanted in enumerate(wants):
                claims = [Claim(*claim, capacity) for claim in zip(wants, held, strict=True)]
                allowed = allowance(claims.pop(run), claims)
                assert allowed <= wanted
                held[run] = min(allowed, held[run] + capacity - sum(held))
        assert sum(held) == min(capacity, sum(wants))
        assert all(has >= min(wanted, capacity // len(wants)) for wanted, has in zip(wants, held, strict=True))
