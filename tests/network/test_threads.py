import threading
import time
import weakref

import joblib
import numpy as np
import pytest

from lmnet.estimators.parallel import in_parallel
from lmnet.network.threads import map_in_threads, one_ahead
from lmnet.network.turns import let_others_work, own_turns

PATIENCE = 30


def counted_work():
    """A short job, and how many were under way when each began."""
    working, most = [], []

    def work(number):
        working.append(number)
        most.append(len(working))
        time.sleep(0.002)
        working.remove(number)
        return number

    return work, most


def gets_help():
    """Whether a map that asks for one thread is soon given another."""
    threads, deadline = {threading.get_ident()}, time.monotonic() + PATIENCE
    while len(threads) == 1 and time.monotonic() < deadline:
        threads |= set(map_in_threads(lambda _: time.sleep(0.002) or threading.get_ident(), range(2), 1))
    return len(threads) > 1


def test_nested_and_overlapping_jobs_never_use_more_threads_than_asked_for():
    work, most = counted_work()

    def member(number):
        total = 0
        for _ in range(3):
            let_others_work()
            total += sum(map_in_threads(work, [number] * 4, 1))
        return total

    def method(number):
        return sum(in_parallel(member, range(7), 3, overlap=True)) if number == 1 else member(number)

    assert in_parallel(method, range(5), 3) == [0, 12 * 21, 24, 36, 48]
    assert max(most) <= 3


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nested_maps_share_their_threads(threads):
    work, most = counted_work()

    def outer(number):
        return sum(map_in_threads(work, [number] * 8, threads))

    assert list(map_in_threads(outer, range(3), threads)) == [0, 8, 16]
    assert max(most) <= threads


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_a_map_works_on_each_item_once_and_keeps_their_order(threads):
    pauses, begun = np.random.default_rng(threads).choice([0, 0, 0.003], 60), []

    def work(number):
        begun.append(number)
        time.sleep(pauses[number])
        return -number

    assert list(map_in_threads(work, range(60), threads)) == [-number for number in range(60)]
    assert sorted(begun) == list(range(60))


@pytest.mark.parametrize("caller_ends_first", [False, True])
def test_the_last_item_gets_the_thread_that_has_run_out_of_items(caller_ends_first):
    caller, both = threading.get_ident(), threading.Barrier(2, timeout=PATIENCE)

    def work(_):
        both.wait()
        return (threading.get_ident() == caller) == caller_ends_first or gets_help()

    assert all(map_in_threads(work, range(2), 2))


def test_a_map_lets_go_of_the_results_that_it_has_handed_over():
    results = map_in_threads(np.zeros, [3] * 20, 2)
    handed = [weakref.ref(next(results)) for _ in range(20)]
    assert sum(result() is not None for result in handed) <= 1  # The helper may not have dropped its last yet.


@pytest.mark.parametrize("failing", range(4))
def test_a_failing_item_fails_the_map_and_frees_its_turns(failing):
    def job(_):
        with pytest.raises(ZeroDivisionError):
            list(map_in_threads(lambda number: 1 / (number - failing), range(4), 1))
        return own_turns(1)

    turns, _ = in_parallel(job, range(2), 3)
    assert turns.take_free(9) == 3


def test_a_job_on_a_worker_keeps_to_one_thread():
    with joblib.parallel_config(backend="sequential"):
        assert in_parallel(lambda _: own_turns(4).any_free, range(2), 2) == [False, False]


def test_overlapping_jobs_are_all_under_way_before_the_first_ends():
    begun, deadline = set(), time.monotonic() + PATIENCE

    def job(number):
        begun.add(number)
        while len(begun) < 3 and time.monotonic() < deadline:
            let_others_work()
        return len(begun)

    assert in_parallel(job, range(3), 2, overlap=True) == [3] * 3


def test_the_last_job_gets_the_threads_that_the_others_have_left():
    assert in_parallel(lambda last: last and gets_help(), [False, True], 2) == [False, True]


def test_a_failing_job_leaves_no_other_waiting():
    def job(number):
        let_others_work()
        return 1 / number

    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda first: in_parallel(job, range(first, 6), 2, overlap=True), [1, 0, 1], 2)


@pytest.mark.parametrize(("threads", "made"), [(1, [0, 1]), (2, [0, 1, 2])])
def test_one_ahead_makes_at_most_one_item_in_vain(threads, made):
    source = iter(range(10))
    items = one_ahead(source, threads)
    assert [next(items), next(items)] == [0, 1]
    items.close()
    assert next(source) == len(made)
    assert list(one_ahead(iter([None, 0]), threads)) == [None, 0]
