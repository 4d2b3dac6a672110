"""contextlib's ExitStack, without what it spends on `inspect`: 7 ms to import, and 3 µs for each context."""

import contextlib


class ExitStack(contextlib.ExitStack[bool | None]):
    def enter_context[Entered](self, manager: contextlib.AbstractContextManager[Entered]) -> Entered:
        leave = manager.__exit__
        entered = manager.__enter__()
        self._push_exit_callback(leave)  # type: ignore[attr-defined]  # `push` imports `inspect` too
        return entered
