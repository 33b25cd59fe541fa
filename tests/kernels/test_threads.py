import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal
from support.samples import make_blobs
from threadpoolctl import threadpool_info, threadpool_limits

from nervura import SOM
from nervura.kernels.threads import limit_blas_threads, map_parallel, partition_rows


def fit_prototypes(_=None):
    return SOM((8, 8), random_state=0).fit(make_blobs(20_000, 8)[0]).prototypes_


def get_blas_thread_counts():
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


@pytest.fixture
def initial_counts():
    counts = get_blas_thread_counts()
    if max(counts, default=1) == 1:
        pytest.skip("BLAS has only one thread, so a limit is not observable")
    return counts


def test_results_are_in_task_order():
    assert map_parallel(lambda i: i * i, range(50), 4) == [i * i for i in range(50)]


def test_an_exception_in_a_task_propagates_to_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_parallel(lambda i: 1 / (i - 30), range(50), 4)


@pytest.mark.parametrize("n_rows", [1, 7, 1000, 123_457])
def test_partitions_cover_every_row_once(n_rows):
    rows = range(n_rows)
    assert [i for chunk in partition_rows(n_rows, 1e5) for i in rows[chunk]] == list(rows)


def test_concurrent_fits_agree_and_restore_the_blas_thread_count():
    expected, initial_info = fit_prototypes(), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        for prototypes in pool.map(fit_prototypes, range(8)):
            assert_array_equal(prototypes, expected)
    assert threadpool_info() == initial_info


def test_overlapping_blas_limits_restore_the_thread_count(initial_counts):
    first, second = limit_blas_threads(), limit_blas_threads()
    with ThreadPoolExecutor(1) as other_thread:
        with first:
            assert get_blas_thread_counts() == {1}
            other_thread.submit(second.__enter__).result()
        other_thread.submit(second.__exit__, None, None, None).result()
    assert get_blas_thread_counts() == initial_counts


def test_threadpool_limits_works_in_another_thread_after_a_fit(initial_counts):
    def get_limited_counts():
        with threadpool_limits(1):
            return get_blas_thread_counts()

    fit_prototypes()
    with ThreadPoolExecutor(1) as other_thread:
        assert other_thread.submit(get_limited_counts).result() == {1}
    assert get_blas_thread_counts() == initial_counts


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_fit():
    expected = fit_prototypes()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_prototypes).get(60), expected)
