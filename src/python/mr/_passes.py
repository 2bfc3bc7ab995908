"""Finds the places where a reducer reads its values a second time, and so finds none."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Iterable, Iterator
from itertools import chain
from types import CodeType, FrameType
from typing import Any, ClassVar, SupportsIndex

# The job's own calls that lead to a pass, innermost first: each one's function, line and instruction.
Place = tuple[tuple[CodeType, int, int], ...]
MOST_CALLS = 8
LIBRARY = os.path.dirname(os.__file__)
# With these a pass may stop early, and the next takes up the rest, if there is any.
STOPPING = r"\b(break|islice|takewhile|zip)\b"


class Values(chain):  # type: ignore[type-arg]
    """Reports each pass that begins. Getting a value stays in C."""

    passes: Passes
    items: Iterator[Any]
    # It comes after the items, and has no frame once they have ended.
    end: Generator[Any, None, None]

    def __iter__(self) -> Values:
        is_spent = self.end.gi_frame is None  # type: ignore[attr-defined]
        (self.passes.empty if is_spent else self.passes.filled).add(place_of(sys._getframe(1)))
        return self

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A copy is one of the plain iterator."""
        return self.items.__reduce_ex__(protocol)


class Passes:
    """Of one task. A place that finds values for some keys is no fault."""

    warned: ClassVar[set[str]] = set()

    def __init__(self) -> None:
        self.empty: set[Place] = set()
        self.filled: set[Place] = set()

    def watch(self, group: Iterable[Any]) -> Values:
        items, end = iter(group), nothing()
        values = Values(items, end)
        values.passes, values.items, values.end = self, items, end
        return values

    def new_warnings(self) -> list[str]:
        calls = {place[-1] for place in self.empty - self.filled if place and not may_stop_early(place)}
        advice = "the values can be read only once, and are empty here: keep values = list(values)"
        warnings = {f"{code.co_filename}, line {line}: {advice}" for code, line, _ in calls} - self.warned
        self.warned.update(warnings)
        return sorted(warnings)


def nothing() -> Generator[Any, None, None]:
    yield from ()


def place_of(frame: FrameType | None) -> Place:
    """What a library does within one call is one pass."""
    calls: list[tuple[CodeType, int, int]] = []
    while frame and len(calls) < MOST_CALLS and not frame.f_code.co_filename.startswith("<mr"):
        if not frame.f_code.co_filename.startswith(LIBRARY):
            calls.append((frame.f_code, frame.f_lineno, frame.f_lasti))
        frame = frame.f_back
    return tuple(calls)


def may_stop_early(place: Place) -> bool:
    import inspect
    import re

    try:
        return any(re.search(STOPPING, inspect.getsource(code)) for code, _, _ in place)
    except OSError:
        return True
