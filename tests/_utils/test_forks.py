"""A forked copy only ever saves time."""

import os
import signal
import sys
import time

import pytest

from mmdlab._utils import forks
from mmdlab._utils.forks import aside, fork_map, forking

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="nothing forks elsewhere"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning"),
]


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(forks, "thread_count", lambda: 3)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("count", [0, 1, 2, 7])
def test_results_keep_their_order_and_come_from_each_core(count, tmp_path):
    def work(i):
        (tmp_path / str(os.getpid())).touch()
        wait_for(lambda: len(os.listdir(tmp_path)) == min(count, 3))
        return i, os.getpid(), bytes(100_000)  # more than a pipe holds

    with forking():
        found = fork_map(work, range(count))
    assert [i for i, *_ in found] == list(range(count))
    assert len({process for _, process, _ in found}) == min(count, 3)


def test_nothing_forks_unless_it_is_allowed():
    assert set(fork_map(lambda _: os.getpid(), range(3))) == {os.getpid()}


def test_a_slow_item_holds_up_no_other(tmp_path):
    def work(i):
        (tmp_path / str(i)).touch()
        wait_for(lambda: i or len(os.listdir(tmp_path)) == 7)
        return i

    with forking():
        assert fork_map(work, range(7)) == list(range(7))


def test_the_work_of_a_killed_copy_is_done_here(tmp_path):
    here = os.getpid()

    def work(i):
        if os.getpid() != here:
            (tmp_path / "taken").touch()
            signal.raise_signal(9)
        wait_for((tmp_path / "taken").exists)
        return i

    with forking():
        assert fork_map(work, range(4)) == [0, 1, 2, 3]


def test_an_error_in_a_copy_is_raised_here():
    with forking(), pytest.raises(ZeroDivisionError), aside(lambda: 1 / 0) as (result,):
        result()
    with forking(), pytest.raises(ZeroDivisionError):
        fork_map(lambda i: 1 / i, [1, 0])


def test_one_copy_does_several_works_until_one_fails():
    here = os.getpid()
    works = os.getpid, lambda: bytes(100_000), lambda: 1 / (os.getpid() == here), os.getpid
    with forking(), aside(*works) as (first, large, failing, last):
        assert (len(large()), failing(), last()) == (100_000, 1, here)
        assert first() != here


def test_no_copy_outlives_its_block(tmp_path):
    def linger():
        (tmp_path / str(os.getpid())).touch()
        time.sleep(600)

    with forking(), aside(linger):
        wait_for(lambda: os.listdir(tmp_path))
    with pytest.raises(ProcessLookupError):
        os.kill(int(os.listdir(tmp_path)[0]), 0)
