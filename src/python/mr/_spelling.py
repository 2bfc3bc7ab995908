"""Finds names that are nearly those which `mr` looks for. The job would run without them, to a wrong result."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Iterable, Sequence

# What other frameworks call the roles.
SYNONYMS = {
    "map": "mapper",
    "combine": "combiner",
    "reduce": "reducer",
    "setup": "mapper_setup",
    "cleanup": "mapper_cleanup",
    "mapper_init": "mapper_setup",
    "mapper_final": "mapper_cleanup",
    "reducer_init": "reducer_setup",
    "reducer_final": "reducer_cleanup",
}
LEAST_LIKENESS = 0.85


def parse_file(path: str) -> ast.Module:
    with open(path, "rb") as file:
        return ast.parse(file.read(), path)


def check_names(unused: Iterable[str], known: Sequence[str], present: Iterable[str]) -> None:
    """Refuses a function or constant that nothing uses, if a `known` name that is not `present` is like it."""
    missing = {name.lower(): name for name in set(known) - set(present)}
    for name in unused:
        if name in known:
            continue
        for like in difflib.get_close_matches(SYNONYMS.get(name, name).lower(), missing, 1, LEAST_LIKENESS):
            raise NameError(f"nothing uses {name}: did you mean {missing[like]}?")


def unused_names(job: ast.Module) -> list[str]:
    """The file's functions and constants that it does not use itself."""
    used = {node.id for node in ast.walk(job) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    names = []
    for node in job.body:
        if isinstance(node, ast.FunctionDef) and not node.decorator_list:
            names.append(node.name)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names += [target.id for target in targets if isinstance(target, ast.Name)]
    return [name for name in names if name not in used]


def check_totals(modules: Sequence[ast.Module]) -> None:
    """Refuses `mr.total` of a name that no `mr.count` has, if one has a name like it and the source shows them all."""
    calls = [node for module in modules for node in ast.walk(module) if isinstance(node, ast.Call)]
    counted = {literal_name(call) for call in calls if is_call_of(call, "count") or is_bare(call, "count")}
    if None in counted:
        return
    for call in calls:
        is_own = is_call_of(call, "total") and all(keyword.arg == "step" for keyword in call.keywords)
        if is_own and (name := literal_name(call)) is not None and name not in counted:
            for like in difflib.get_close_matches(name, [known for known in counted if known], 1):
                raise NameError(f"line {call.lineno}: no mr.count adds to {name!r}: did you mean {like!r}?")


def is_call_of(call: ast.Call, name: str) -> bool:
    """Whether it is `mr.name(…)`."""
    function = call.func
    return isinstance(function, ast.Attribute) and function.attr == name and getattr(function.value, "id", "") == "mr"


def is_bare(call: ast.Call, name: str) -> bool:
    return isinstance(call.func, ast.Name) and call.func.id == name


def literal_name(call: ast.Call) -> str | None:
    first = call.args[0] if call.args else None
    return first.value if isinstance(first, ast.Constant) and isinstance(first.value, str) else None
