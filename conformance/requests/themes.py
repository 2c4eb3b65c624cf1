"""Where the random search spends its time. Each theme aims its tables at one hiding place."""

import math
from dataclasses import dataclass
from typing import Any

Palette = tuple[float, ...]

#: Every ordinary predictor value, and every midpoint, is exact in float32.
TIED = (0, 1, 2)
SPREAD = tuple(range(64))
#: None of these lies halfway between two others, so no held-out case falls on a threshold.
UNEVEN = tuple(int(f"{number:b}", 3) for number in range(32))
ORDINARY_VALUES: tuple[Palette, ...] = (
    tuple(range(8)),
    TIED,
    (0, 1),
    SPREAD,
    (-3, -1, 1, 3, -5, 0.5, 6),
    tuple(step / 1024 for step in (0, 1, 3, 10, 37, 200, 515, 1023)),
    tuple(1_000_000 + step for step in range(12)),
    tuple(-step / 4 for step in range(24)),
    UNEVEN,
    (0, 1, 0.25, 0.5, 0.75, 0, 1),
    (0.0, -0.0, 1),
    (0, 0, 0, 0, 0, 0, -1, -2, 2),
    (-1, 1, -0.5, 0, 0.5, 255, 256),
)

CLASSES: tuple[Palette, ...] = (
    *[(0, 1), (0, 1, 2)] * 2,
    (0, 1, 2, 3),
    (0, 0, 0, 1),
    (0, 1, 2, 3, 4),
)

DECIMALS = (0.6, 3.3, 0.1, 1.7, 2.2, -0.7, 5.9)
DISTINCT = tuple(round(step * step % 251 / 25 + step / 100, 2) for step in range(128))
ORDINARY_RESPONSES: tuple[Palette, ...] = (
    tuple(range(10)),
    (0, 1),
    (0, 10, 3),
    DECIMALS,
    (3.3, 3.3, 3.3, 0.6),
    DISTINCT,
    (0, 0, 1, 2, 3, -4, 100),
    (0.125, 0.25, 0.375, 0.5, 0.875, 1.375),
    (100, 100.5, 101, 102.25, 99),
)

WHOLE_WEIGHTS = (1, 2, 3, 4)
BINARY_WEIGHTS = (1, 0.5, 2, 1.5, 0.25, 3)
DECIMAL_WEIGHTS = (0.6, 0.8, 0.5, 0.7, 0.1, 0.3, 1.1, 3.3)
UNEQUAL_WEIGHTS = (1, 1, 20, 0.05, 7)
#: Sums of these seldom agree, so they break the ties that would leave a tree open.
IRREGULAR_WEIGHTS = tuple(round(1 + step * step * 37 % 199 / 100, 2) for step in range(64))
ORDINARY_WEIGHTS = (
    WHOLE_WEIGHTS,
    DECIMAL_WEIGHTS,
    BINARY_WEIGHTS,
    UNEQUAL_WEIGHTS,
    (1, 2, 5000),
    IRREGULAR_WEIGHTS,
)

#: Common rows beside rare ones make nearly pure nodes, and close contests between splits.
REPEATS = (1, 1, 1, 2, 6, 15, 30)

COSTS: tuple[Palette, ...] = ((1, 2, 3, 5), (1, 1, 10), (0.4, 0.9, 1.1, 3.2, 5.6), (1, 0, 0, 2))
PRIORS: tuple[Palette, ...] = ((1, 2, 3, 5, 9), (1, 1, 60))

CLOSE_OR_HUGE_VALUES: tuple[Palette, ...] = (
    tuple(2**24 + step for step in range(6)),
    tuple(1_700_000_000 + 10 * step for step in range(6)),
    tuple(step * 1e-9 for step in range(6)),
    tuple(1 + step * 1e-9 for step in range(6)),
    tuple(1 + step * math.ulp(1) for step in range(6)),
    tuple(step * 1e-300 for step in range(6)),
    (1e308, 1.2e308, 1.5e308, 1.7e308),
    (-1.7e308, 1.7e308, -1e308, 1e308),
)
_SMALL_RESPONSES = ((0, 1), (0, 1, 2, 3, 7), (0, 0.5, 2.25, 4))

GROWTH_FEATURES = (
    "categorical",
    "missing",
    "weights",
    "min_split",
    "min_leaf",
    "max_depth",
    "priors",
    "costs",
    "surrogates",
)


@dataclass(frozen=True)
class Theme:
    """``always`` must be offered for the theme to run. Each of ``sometimes`` is used if offered."""

    name: str
    tables: int
    always: tuple[str, ...] = ()
    sometimes: tuple[str, ...] = GROWTH_FEATURES
    #: The chance of each of ``sometimes``, in tenths.
    chance: int = 3
    #: Used whenever they are offered.
    preferably: tuple[str, ...] = ()
    rows: tuple[int, int] = (3, 14)
    columns: tuple[int, int] = (1, 3)
    values: tuple[Palette, ...] = ORDINARY_VALUES
    responses: tuple[Palette, ...] = ORDINARY_RESPONSES
    weights: tuple[Palette, ...] = ORDINARY_WEIGHTS
    classes: tuple[Palette, ...] = CLASSES
    levels: tuple[int, ...] = (3, 4, 5, 6, 2, 4)
    #: The most folds, where there are any.
    folds: int = 4
    #: "classification" or "regression", where only one will do.
    task: str | None = None
    #: How many times each drawn row occurs.
    repeats: tuple[int, ...] = (1,)
    #: The chance, in tenths, that the response and the columns mostly follow the first column.
    signal: int = 1
    #: The groups of clauses that the theme exists for; empty when it serves them all.
    serves: tuple[str, ...] = ()


_LIMITS = ("min_split", "min_leaf", "max_depth")
_MASSES = ("weights", "priors", "costs")
_PRUNING = ("prune", "validate", "predict", "importance", "leaf", "criterion")


def _numeric(name: str, tables: int, **rest: Any) -> Theme:
    return Theme(
        name, tables, sometimes=(), rows=(2, 8), columns=(1, 2), serves=("numeric",), **rest
    )


THEMES = (
    Theme("plain tables", 40, sometimes=(), rows=(2, 14), columns=(1, 4)),
    Theme("tiny tables", 28, chance=2, rows=(1, 4), values=(TIED, (0, 1), (5,))),
    Theme(
        "constant responses",
        16,
        sometimes=("weights",),
        rows=(3, 9),
        columns=(1, 1),
        values=(SPREAD,),
        responses=tuple((value,) for value in (3.3, *DECIMALS, 0.7, 100.1)),
        task="regression",
    ),
    Theme("weights", 24, ("weights",), sometimes=("max_depth",), columns=(1, 2)),
    Theme(
        "fractional weights",
        24,
        ("weights",),
        (),
        rows=(4, 12),
        columns=(1, 1),
        weights=(DECIMAL_WEIGHTS,),
    ),
    Theme("binding limits", 40, sometimes=(*_LIMITS, "weights"), chance=5, rows=(4, 16)),
    Theme("priors", 16, ("priors",), task="classification", sometimes=(*_MASSES, "max_depth")),
    Theme(
        "costs",
        30,
        ("costs",),
        task="classification",
        sometimes=(*_MASSES, "max_depth"),
        chance=4,
        values=(TIED, (0, 1), SPREAD),
    ),
    Theme(
        "categories",
        56,
        ("categorical",),
        ("weights", "min_leaf", "max_depth"),
        rows=(5, 16),
        columns=(1, 2),
    ),
    Theme(
        "levels and classes",
        24,
        ("categorical",),
        (),
        rows=(10, 20),
        columns=(2, 2),
        classes=CLASSES[3:5],
        signal=4,
        task="classification",
    ),
    Theme(
        "weighted categories",
        30,
        ("categorical", "weights"),
        (),
        preferably=("max_depth",),
        rows=(10, 16),
        columns=(1, 1),
        weights=(UNEQUAL_WEIGHTS,),
    ),
    Theme("missing values", 32, ("missing",), chance=2, rows=(4, 16)),
    Theme("surrogates", 50, ("surrogates",), preferably=("missing",), rows=(6, 16), columns=(2, 4)),
    Theme("features together", 36, chance=5, rows=(6, 16)),
    Theme(
        "repeated rows",
        28,
        chance=1,
        rows=(4, 9),
        columns=(2, 3),
        values=(TIED, (0, 1), SPREAD),
        repeats=REPEATS,
        signal=6,
    ),
    Theme(
        "repeated levels",
        12,
        ("categorical",),
        (),
        rows=(8, 12),
        columns=(1, 1),
        repeats=REPEATS,
    ),
    Theme("pruning", 24, ("sequence",), chance=2, rows=(5, 14), columns=(1, 2), serves=_PRUNING),
    Theme("subtrees", 12, ("alpha",), chance=2, rows=(5, 14), columns=(1, 2), serves=_PRUNING),
    Theme(
        "test sets",
        40,
        ("test_set", "sequence"),
        (*GROWTH_FEATURES, "alpha"),
        rows=(5, 14),
        columns=(1, 2),
        serves=("validate",),
    ),
    Theme(
        "test sets with surrogates",
        12,
        ("test_set", "sequence", "surrogates", "missing"),
        (),
        rows=(8, 14),
        columns=(2, 3),
        serves=("validate",),
    ),
    Theme(
        "folds",
        40,
        ("folds", "sequence"),
        (*_LIMITS, "priors", "costs", "categorical", "alpha"),
        preferably=("weights",),
        rows=(8, 16),
        columns=(1, 1),
        values=(UNEVEN,),
        responses=(DISTINCT,),
        weights=(IRREGULAR_WEIGHTS,),
        serves=("validate",),
    ),
    Theme(
        "folds of distinct values",
        30,
        ("folds", "sequence"),
        ("weights",),
        rows=(6, 12),
        columns=(1, 1),
        values=(UNEVEN,),
        responses=(DISTINCT,),
        folds=8,
        task="regression",
        serves=("validate",),
    ),
    _numeric("close and huge values", 8, values=CLOSE_OR_HUGE_VALUES),
    _numeric(
        "offset responses",
        6,
        responses=tuple(tuple(1e9 + value for value in palette) for palette in _SMALL_RESPONSES),
        task="regression",
    ),
    _numeric(
        "scaled responses",
        8,
        preferably=("sequence",),
        responses=tuple(
            tuple(value * unit for value in palette)
            for palette in _SMALL_RESPONSES
            for unit in (1e-9, 1e9)
        ),
        task="regression",
    ),
    _numeric(
        "scaled weights",
        8,
        always=("weights",),
        preferably=("sequence",),
        weights=tuple(tuple(weight * unit for weight in (1, 2, 3, 7)) for unit in (1e-9, 1e9)),
    ),
)

#: Any feature, on a small ordinary table.
ANYTHING = Theme("anything", 100, sometimes=(*GROWTH_FEATURES, "alpha"), rows=(1, 16))
