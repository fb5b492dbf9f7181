"""Work in a thread, beside a block."""

import threading
import time

import joblib
import pytest

from mmdlab._utils import forks
from mmdlab._utils.workers import meanwhile, on_cores


def test_the_block_waits_for_the_work_and_ignores_its_failure():
    done, entered = [], threading.Event()

    def work():
        done.append(entered.wait(30))
        raise ValueError

    with meanwhile(work):
        entered.set()
    assert done == [True]


@pytest.mark.filterwarnings("ignore:.*tasks")
def test_a_block_that_fails_ends_the_work():
    done = []
    tasks = [lambda: done.append(time.sleep(0.01))] * 3000

    def work():
        with joblib.parallel_config(backend="threading"):
            list(on_cores(tasks, "processes", {}))

    with pytest.raises(KeyboardInterrupt), meanwhile(work):
        raise KeyboardInterrupt
    assert 0 < len(done) < len(tasks)


def test_no_thread_starts_under_the_callers_own_backend_or_where_the_process_may_fork(monkeypatch):
    done = []
    with joblib.parallel_config(backend="threading"), meanwhile(lambda: done.append(1)):
        pass
    monkeypatch.setattr(forks, "allowed", True)
    with meanwhile(lambda: done.append(2)):
        pass
    assert not done
