"""What mixed tables are made of. Each tuple is a deck, so a value listed twice is dealt twice.

A palette rises, and is read like a quantile function. In a palette of predictor values, any two
have a midpoint that is exact in float32.
"""

from conformance.requests.themes import DISTINCT, ORDINARY_WEIGHTS, Palette


def _steps(count: int, start: float = 0, step: float = 1) -> Palette:
    return tuple(start + step * place for place in range(count))


VALUES: tuple[Palette, ...] = (
    *[_steps(4096)] * 2,
    _steps(4096, -32, 1 / 64),
    _steps(40),
    _steps(10, 1),
    _steps(3),
    (0, 1),
    (*[0] * 11, 1),
    (-3, -1, *[0] * 12, 1, 2, 7),
    _steps(41, -5, 1 / 4),
    _steps(25, -60, 2),
    _steps(257, 0, 1 / 256),
    _steps(30, 0, 2**-15),
    _steps(64, 1, 2**-12),
    _steps(30, 1995),
    _steps(200, 1_000_000, 7),
    tuple(2.0**power for power in range(-6, 16)),
    (-9999, -999, -1, *_steps(20), 999, 99_999),
    _steps(90, 0, 1000),
    (5,),
)

#: The share of a column that is missing.
GAPS = (0, 0, 0, 0.01, 0.03, 0.1, 0.1, 0.25, 0.5, 0.8, 1)

#: The most levels that a column has. Past a dozen, the best subset is known only for some tables.
LEVELS = (2, 3, 4, 5, 6, 6, 7, 8, 9, 10)
MANY_LEVELS = (13, 20, 36, 70)

CLASSES = (2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 7, 9, 11, 13, 18, 35, 70)

RESPONSES: tuple[Palette, ...] = (
    _steps(10),
    (0, 1),
    _steps(64, -8, 1 / 4),
    _steps(32, -40, 1),
    tuple(sorted(DISTINCT[:48])),
    (*[0] * 12, 1, 1, 2, 3, 5, 9),
    (*_steps(30), 200, 1500),
    tuple(2.0**power for power in range(-3, 10)),
    _steps(48, 0, 2**-12),
    _steps(33, 0, 1 / 32),
    _steps(64, 250, 1 / 2),
    _steps(60, 20_000, 5000),
)

WEIGHTS: tuple[Palette, ...] = (
    *(tuple(sorted(palette)) for palette in ORDINARY_WEIGHTS),
    (2,),
    (0.25,),
    (*[1] * 15, 4),
    _steps(12, 2**-10, 2**-10),
    _steps(40, 150, 1750),
    (0.01, 0.1, 1, 10),
)

#: How much of the response follows from the predictors.
SIGNALS = (0, 0.3, 0.5, 0.7, 0.9, 1)

#: A whole number is a count, and a fraction a share of the rows.
MIN_LEAVES = (2, 2, 3, 5, 7, 12, 0.04, 0.1, 0.2, 0.33, 0.5)
MIN_SPLITS = (3, 4, 6, 10, 20, 40, 0.1, 0.3, 0.6, 0.999)
DEPTHS = (1, 2, 3, 3, 4, 5, 6, 7, 9, 12)
SURROGATES = (1, 2, 3, 4, 5, 8, 12, 100)

PRIORS: tuple[Palette, ...] = ((1,), (1, 2, 3, 5, 9), (1, 1, 60), (1, 30, 300))
COSTS: tuple[Palette, ...] = (
    (1, 2, 3, 5),
    (1, 1, 1, 1, 10),
    (0.4, 0.9, 1.1, 3.2, 5.6),
    (1, 0, 1, 2),
    (3,),
    (0.01, 0.02, 0.05),
    (1, 40, 300, 1000),
)

#: α as a share of the root's risk.
ALPHAS = (0.0007, 0.0023, 0.0061, 0.013, 0.029, 0.071, 0.19, 1.3)
FOLDS = (2, 3, 3, 4, 5, 7, 11)
#: The test set's rows, as a multiple of the training set's.
TEST_SIZES = (0.1, 0.4, 1, 3)
SE_RULES = (0, 0, 0.3, 1, 1, 1.5, 2, 4)
