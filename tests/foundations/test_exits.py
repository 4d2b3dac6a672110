import contextlib
import itertools

import pytest

from ssp_engine.exits import ExitStack


@contextlib.contextmanager
def manager(habit, events):
    if habit == "fails to enter":
        raise OSError
    try:
        yield habit
    except Exception as error:
        events.append((habit, type(error)))
        if habit != "swallows":
            raise
    else:
        events.append((habit, None))
    if habit == "fails to leave":
        raise KeyError


def events_with(stack, habits, body_fails):
    events = []
    try:
        with stack:
            for habit in habits:
                events.append(stack.enter_context(manager(habit, events)))
            if body_fails:
                raise ValueError
    except Exception as error:
        events.append(type(error))
    return events


@pytest.mark.parametrize("body_fails", [False, True])
def test_it_unwinds_as_the_standard_one_does(body_fails):
    for habits in itertools.product(["plain", "swallows", "fails to enter", "fails to leave"], repeat=3):
        expected = events_with(contextlib.ExitStack(), habits, body_fails)
        assert events_with(ExitStack(), habits, body_fails) == expected
