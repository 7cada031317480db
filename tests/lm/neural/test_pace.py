import pytest

from tadoru.lm.neural.pace import Pace


def _threads_used(most, seconds_on, cores_given, rounds=40):
    pace, used = Pace(most), []
    for _ in range(rounds):
        used.append(threads := pace.threads)
        pace.record(seconds_on[threads], seconds_on[threads] * min(threads, cores_given))
    return used


def test_free_cores_are_all_used():
    assert set(_threads_used(4, {4: 1.0}, 4)) == {4}


@pytest.mark.parametrize("best", [1, 2, 4])
def test_on_busy_cores_the_quickest_number_is_kept(best):
    seconds = {threads: 1.0 if threads == best else 2.0 for threads in (1, 2, 4)}
    assert set(_threads_used(4, seconds, 0.5)[3:]) == {best}


def test_all_threads_are_tried_again_after_a_minute():
    assert _threads_used(2, {2: 10.0, 1: 2.0}, 1).count(2) == 2
