import _thread
import os
import threading

import joblib
import pytest

from gaintree import threads
from gaintree.threads import map_threads, thread_count


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "20000 100000\n"}, 1),
        ({"cpu.max": "max 100000\n"}, 0),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 0),
        ({}, 0),
    ],
)
def test_a_containers_quota_is_read(files, expected, tmp_path):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert threads._cpu_quota(str(tmp_path), str(tmp_path / "absent")) == expected


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("cpus", "expected"),
    [
        ({"jobs/7": 3}, 3),
        ({"jobs": 2, "jobs/7": 4}, 2),
        ({"": 8, "jobs": 6, "jobs/7": 5}, 5),
        ({"": 4}, 4),
        ({"jobs/8": 1}, 0),
    ],
)
def test_the_least_quota_of_nested_groups_holds(version, cpus, expected, tmp_path):
    membership = tmp_path / "cgroup"
    if version == 1:
        membership.write_text("4:cpuset:/jobs/8\n3:cpu,cpuacct:/jobs/7\n0::/\n")
    else:
        membership.write_text("0::/jobs/7\n")
    for group, count in cpus.items():
        if version == 1:
            folder = tmp_path / "cpu" / group
            files = {"cpu.cfs_quota_us": f"{count}00000\n", "cpu.cfs_period_us": "100000\n"}
        else:
            folder = tmp_path / group
            files = {"cpu.max": f"{count}00000 100000\n"}
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text)
    assert threads._cpu_quota(str(tmp_path), str(membership)) == expected


@pytest.mark.parametrize(
    ("quota", "variable", "expected"),
    [(0, "", 64), (4, "", 4), (4, "2", 2), (4, "8", 4), (0, "3,1", 3), (0, "0", 64), (0, "x", 64)],
)
def test_the_tightest_limit_holds_unless_threads_are_given(quota, variable, expected, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(threads, "_cpu_quota", lambda: quota)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
    assert (thread_count(None), thread_count(7)) == (expected, 7)


def test_joblibs_workers_keep_to_their_share():
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)(joblib.delayed(thread_count)(None) for _ in "ab") == [1, 1]


def test_results_come_in_the_order_of_the_items():
    assert map_threads(str, range(100), 4) == list(map(str, range(100)))


def test_an_error_in_a_thread_is_raised():
    with pytest.raises(ZeroDivisionError):
        map_threads(lambda item: 1 // item, [2, 1, 0], 3)


def test_ctrl_c_is_heard_while_threads_work():
    released, outcomes = threading.Event(), []

    started = threading.Event()

    def work(_):
        if threading.current_thread() is threading.main_thread():
            started.wait(30)
            return
        started.set()
        # Like a signal under Polars's handler, this does not wake a sleeping main thread.
        threading.Timer(0.05, _thread.interrupt_main).start()
        outcomes.append(released.wait(30))

    with pytest.raises(KeyboardInterrupt):
        map_threads(work, range(2), 2)
    assert not outcomes
    released.set()
