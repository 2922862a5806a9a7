import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import claret
from claret.runtime import parallel_each, parallel_map, parallel_runs, parallel_stream


def draw(item, shared, rng):
    return item + shared + rng.random()


def nested(item, meeting, rng):
    inner = parallel_map(lambda *_: threading.get_ident(), dict.fromkeys("ab"), None)
    draws = parallel_map(draw, {"x": 0}, 0)
    meeting.wait()
    return set(inner.values()) == {threading.get_ident()}, draws["x"]


def test_results_depend_on_the_seed_and_the_keys_only():
    def run(keys, **settings):
        with claret.using(**settings):
            return parallel_map(draw, dict.fromkeys(keys, 1), 2)

    assert run("abc", jobs=1) == run("cba", jobs=3) != run("abc", seed=1)
    assert len(set(run("abc").values())) == 3


def test_a_map_inside_a_map_is_serial_while_items_wait_and_has_seeds_of_its_own():
    meeting = threading.Barrier(2, timeout=10)
    with claret.using(jobs=2):
        (serial, first), (also, second) = parallel_map(nested, {0: 0, 1: 0}, meeting).values()
    assert serial and also and first != second


def test_the_last_item_leaves_the_idle_cores_to_the_map_inside_it():
    def work(is_slow, meeting, rng):
        time.sleep(0.2 * is_slow)
        return is_slow and sorted(parallel_each(meeting.wait, [None, None]))

    with claret.using(jobs=2):
        found = parallel_map(work, {0: True, 1: False}, threading.Barrier(2, timeout=10))
    assert found == {0: [0, 1], 1: False}


@given(st.integers(0, 50), st.integers(0, 9))
def test_runs_cover_each_row_once_and_in_order(count, size):
    runs = parallel_runs(lambda run: range(99)[run], count, size)
    assert [row for run in runs for row in run] == [*range(count)]


def test_tasks_have_one_thread_in_each_library_whichever_thread_starts_them():
    import sklearn.ensemble  # noqa: F401 (it brings OpenMP)

    def threads():
        (found,) = parallel_map(lambda *_: threadpool_info(), {0: 0}, None).values()
        return {pool["num_threads"] for pool in found}

    before = threadpool_info()
    with ThreadPoolExecutor(1) as other:
        assert threads() == other.submit(threads).result() == threads() == {1}
    assert threadpool_info() == before


def test_overlapping_maps_keep_one_blas_thread_until_the_last_ends():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        first, second = (parallel_stream(draw, {0: 0}, 0) for _ in range(2))
        next(first), next(second)
        first.close()
        assert threads() == {1}
        second.close()
        assert threads() == {2}


def test_a_stream_runs_only_a_little_ahead():
    started = []
    with claret.using(jobs=2):
        stream = parallel_stream(lambda n, *_: started.append(n), {n: n for n in range(99)}, None)
        assert next(stream)[0] == 0
        stream.close()
    assert len(started) <= 4


def test_progress_is_reported_and_abort_stops_the_work():
    seen = []
    with claret.using(monitor=claret.Monitor(lambda *step: seen.append(step))):
        parallel_map(draw, {0: 0, 1: 0}, 0, "Drawing")
    assert seen == [("Drawing", done, 2) for done in range(3)]
    with claret.using(monitor=claret.Monitor(abort=lambda: True)), pytest.raises(claret.Aborted):
        parallel_map(draw, {0: 0}, 0)
