import time

from ssp_engine.control import Control


def test_what_is_put_off_happens_once_at_the_first_late_check():
    control, calls = Control(), []
    with (
        control.after(0.001, lambda: calls.append("soon")),
        control.after(3600, lambda: calls.append("late")),
    ):
        time.sleep(0.002)
        assert calls == []
        control.check()
        control.check()
    assert calls == ["soon"]


def test_what_is_put_off_never_outlasts_its_block():
    control, calls = Control(), []
    with control.after(0.001, lambda: calls.append("soon")):
        time.sleep(0.002)
    control.check()
    assert calls == []
