"""How large a request is, in the coarse terms that tell one fault from another."""

from conformance.protocol import Request

#: A fault's size is the highest of these marks that its smallest table still passes.
MARKS = {
    "rows": (16, 100, 1000, 10_000),
    "columns": (6, 100),
    "classes": (6, 100),
    "levels": (6, 16),
    "depth": (12,),
}
_QUICK_WORK = {"rows": 24, "columns": 14, "classes": 8, "levels": 8}


def size_of(request: Request, depth: int = 0) -> tuple[str, ...]:
    """Such as ``("rows > 100",)``; empty for a small table. ``depth`` is that of the fault."""
    sizes = {**_sizes(request), "depth": depth}
    passed = {name: [mark for mark in marks if sizes[name] > mark] for name, marks in MARKS.items()}
    return tuple(f"{name} > {marks[-1]}" for name, marks in passed.items() if marks)


def marks_passed(request: Request) -> set[tuple[str, int]]:
    """Every mark, so that a table which is as large as another in each way passes all of its."""
    return {
        (name, mark)
        for name, size in _sizes(request).items()
        for mark in MARKS[name]
        if size > mark
    }


def is_quick_work(request: Request) -> bool:
    """Whether even a search by brute force answers at once."""
    return all(size <= _QUICK_WORK[name] for name, size in _sizes(request).items())


def _sizes(request: Request) -> dict[str, int]:
    return {
        "rows": len(request["x"]),
        "columns": len(request["predictors"]),
        "classes": len(request["classes"] or ()),
        "levels": max(len(predictor.get("levels", ())) for predictor in request["predictors"]),
    }


def cells_of(request: Request) -> int:
    """A rough measure of the work in fitting and judging it."""
    return len(request["x"]) * (len(request["predictors"]) + len(request["classes"] or ()) // 4)
