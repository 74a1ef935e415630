"""Time limits, on made-up clocks."""

import pytest

from course_lib.classroom.grading import limits


def run_for(seconds, share, monkeypatch, step=0.05):
    """When a 10-second allowance ends for code that gets a `share` of a core, and why."""
    now = 0.0
    monkeypatch.setattr(limits, "monotonic", lambda: now)
    allowance = limits.Allowance(10, lambda: now * share)
    while now < seconds and not allowance.excess():
        now += step
    return now, allowance.excess()


@pytest.mark.parametrize("share", [2, 1, 1 / 7, 1 / 30])
def test_code_gets_the_same_cpu_time_however_busy_the_machine_is(share, monkeypatch):
    now, why = run_for(1000, share, monkeypatch)
    assert now * share == pytest.approx(10, abs=0.2) and "10 seconds of CPU time" in why


@pytest.mark.parametrize("share", [0, 0.005])
def test_code_that_only_waits_is_stopped_by_the_clock(share, monkeypatch):
    now, why = run_for(1000, share, monkeypatch)
    assert now == pytest.approx(30, abs=2) and "30 seconds of waiting" in why


def test_a_machine_that_slept_does_not_use_up_the_clock(monkeypatch):
    assert run_for(3600, 0, monkeypatch, step=3600)[1] is None
