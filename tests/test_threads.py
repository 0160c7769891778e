import _thread
import threading

import pytest

from gaintree.threads import drain


def test_every_item_and_its_offspring_are_done_once():
    done = []

    def work(item, _threads):
        done.append(item)
        return [2 * item, 2 * item + 1] if item < 500 else []

    drain(work, [1], 4)
    assert sorted(done) == list(range(1, 1000))


def test_an_error_in_a_thread_is_raised():
    with pytest.raises(ZeroDivisionError):
        drain(lambda item, _: [item - 1] * (1 // item + 1), [6], 3)


def test_ctrl_c_is_heard_while_threads_work():
    released, outcomes = threading.Event(), []

    def work(_item, _threads):
        # Like a signal under Polars's handler, this does not wake a sleeping main thread.
        threading.Timer(0.05, _thread.interrupt_main).start()
        outcomes.append(released.wait(30))
        return []

    with pytest.raises(KeyboardInterrupt):
        drain(work, [1], 2)
    assert not outcomes
    released.set()
