"""Finds the places where a reducer reads its values a second time, and so finds none."""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterable
from itertools import chain
from types import FrameType
from typing import Any, ClassVar

# The job's calls that lead to a pass, innermost first: each one's file, line and instruction.
Place = tuple[tuple[str, int, int], ...]
MOST_CALLS = 8


class Values(chain):  # type: ignore[type-arg]
    """Reports each pass that begins. Getting a value stays in C."""

    passes: Passes
    # It comes after the values, and has no frame once they have ended.
    end: Generator[Any, None, None]

    def __iter__(self) -> Values:
        caller = sys._getframe(1)
        # Slices are taken until one is empty.
        if "islice" not in caller.f_code.co_names:
            is_spent = self.end.gi_frame is None  # type: ignore[attr-defined]
            (self.passes.empty if is_spent else self.passes.filled).add(place_of(caller))
        return self


class Passes:
    """Of one task. A loop that takes up where another stopped finds values for some keys, and is no fault."""

    warned: ClassVar[set[str]] = set()

    def __init__(self) -> None:
        self.empty: set[Place] = set()
        self.filled: set[Place] = set()

    def watch(self, items: Iterable[Any]) -> Values:
        end = nothing()
        values = Values(items, end)
        values.passes, values.end = self, end
        return values

    def new_warnings(self) -> list[str]:
        calls = {place[-1] for place in self.empty - self.filled if place}
        warnings = {
            f"{file}, line {line}: the values can be read only once, and are empty here: keep values = list(values)"
            for file, line, _ in calls
        } - self.warned
        self.warned.update(warnings)
        return sorted(warnings)


def nothing() -> Generator[Any, None, None]:
    yield from ()


def place_of(frame: FrameType | None) -> Place:
    calls: list[tuple[str, int, int]] = []
    while frame and len(calls) < MOST_CALLS and not frame.f_code.co_filename.startswith("<mr"):
        calls.append((frame.f_code.co_filename, frame.f_lineno, frame.f_lasti))
        frame = frame.f_back
    return tuple(calls)
