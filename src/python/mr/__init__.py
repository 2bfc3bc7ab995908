"""What a Python job can ask of `mr`: settings, counters, the input's name, and steps.

`mr run job.py` brings this module along, so it need not be installed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, overload

__all__ = ["BadRecord", "Input", "Step", "count", "input_file", "setting", "total"]

_T = TypeVar("_T")
_Role = Callable[..., "Iterable[Any] | None"]
_GROUP = "Python"


class _Task:
    """What the worker knows of the task that it runs."""

    def __init__(self) -> None:
        self.settings: dict[str, str] = {}
        self.input_file: str | None = None
        self.counters: dict[tuple[str, str], int] = {}
        # Counters by group and name: of the round before this one, and of each earlier step's last round.
        self.last_totals: dict[str, dict[str, int]] = {}
        self.step_totals: list[dict[str, dict[str, int]]] = []
        self.is_only_step = False


_task = _Task()


class BadRecord(Exception):
    """Raised by a mapper to reject its record. `-D mr.bad.records.max=N` lets the job go on without N of them."""


@overload
def setting(key: str) -> str: ...
@overload
def setting(key: str, default: None) -> str | None: ...
@overload
def setting(key: str, default: _T) -> _T: ...
def setting(key: str, default: Any = ...) -> Any:
    """The value of `-D key=VALUE`, as the type of `default` if that is a number or a bool."""
    text = _task.settings.get(key)
    if text is None:
        if default is ...:
            raise LookupError(f"give -D {key}=VALUE")
        return default
    try:
        if isinstance(default, bool):
            return {"true": True, "false": False}[text.strip().lower()]
        return type(default)(text) if isinstance(default, (int, float)) else text
    except (KeyError, ValueError):
        raise ValueError(f"bad value for {key}: {text!r} is no {type(default).__name__}") from None


def count(name: str, amount: int = 1, *, group: str = _GROUP) -> None:
    """Adds to a counter. A task counts once, however often it is attempted."""
    if not (isinstance(name, str) and isinstance(amount, int)):
        raise TypeError(f"count takes a name and a whole number, not {name!r} and {amount!r}")
    counters = _task.counters
    counters[group, name] = counters.get((group, name), 0) + amount


def total(name: str, *, step: int | None = None, group: str = _GROUP) -> int:
    """A counter's total in the step or round before this one, or in the last round of `STEPS[step]`."""
    if step is not None and not 0 <= step < len(_task.step_totals):
        raise IndexError(f"step {step} has not ended before this one")
    if _task.is_only_step:
        raise RuntimeError(
            "mr.total reads the step before, and this job has only one: count in an earlier one of STEPS"
        )
    totals = _task.last_totals if step is None else _task.step_totals[step]
    return int(totals.get(group, {}).get(name, 0))


def input_file() -> str:
    """The path of the file that the mapper's record comes from."""
    if _task.input_file is None:
        raise RuntimeError("call mr.input_file() in the mapper itself: a task may read several files")
    return _task.input_file


class Input:
    """The mapper for one path of the command line. With `columns` it gets those, and otherwise lines."""

    def __init__(self, mapper: _Role, columns: Mapping[str, Any] | None = None) -> None:
        self.mapper = mapper
        self.columns = columns


class Step:
    """One pass of map, shuffle and reduce. Each argument does what the module's name of that spelling does.

    A step after the first maps `(key, value)`, or passes them on if it has no mapper. It can run for so many
    `rounds`, or until a round leaves the counter `until_zero` at 0; with both, until either comes first.
    """

    def __init__(
        self,
        mapper: _Role | None = None,
        reducer: _Role | None = None,
        *,
        combiner: _Role | None = None,
        columns: Mapping[str, Any] | None = None,
        inputs: Sequence[Input] = (),
        secondary_sort: bool = False,
        mapper_setup: _Role | None = None,
        mapper_cleanup: _Role | None = None,
        reducer_setup: _Role | None = None,
        reducer_cleanup: _Role | None = None,
        reducers: int | None = None,
        rounds: int | None = None,
        until_zero: str | None = None,
    ) -> None:
        if inputs and (mapper or columns):
            raise ValueError("give either inputs, each with its mapper and columns, or one mapper for all")
        if not all(isinstance(one, Input) for one in inputs):
            raise TypeError("each of the inputs must be an mr.Input")
        if (combiner or reducer_setup or reducer_cleanup) and not reducer:
            raise ValueError("a combiner, reducer_setup or reducer_cleanup needs a reducer")
        if (mapper_setup or mapper_cleanup or columns) and not (mapper or inputs):
            raise ValueError("columns, mapper_setup or mapper_cleanup need a mapper")
        if rounds is not None and rounds < 1:
            raise ValueError(f"rounds must be 1 or more, not {rounds}")
        self.inputs = [Input(mapper, columns)] if mapper else list(inputs)
        self.has_own_paths = bool(inputs)
        self.reducer, self.combiner = reducer, combiner
        self.secondary_sort = secondary_sort
        self.mapper_setup, self.mapper_cleanup = mapper_setup, mapper_cleanup
        self.reducer_setup, self.reducer_cleanup = reducer_setup, reducer_cleanup
        self.reducers, self.rounds, self.until_zero = reducers, rounds, until_zero
