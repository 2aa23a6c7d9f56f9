import multiprocessing
import threading

import pytest

from shuffled_sgd.lazy import lazy


class Slow:
    def __init__(self, work):
        self.work = work

    @lazy
    def value(self):
        return self.work()


def test_it_is_computed_once():
    slow = Slow(iter([1, 2]).__next__)
    assert (slow.value, slow.value) == (1, 1)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_while_another_thread_computes():
    inside, leave = threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: Slow(lambda: (inside.set(), leave.wait())).value)
    thread.start()
    inside.wait()
    child = multiprocessing.get_context("fork").Process(target=lambda: Slow(int).value)
    child.start()
    leave.set()
    child.join(20)
    status = child.exitcode
    child.kill()
    assert status == 0
