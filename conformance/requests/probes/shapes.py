"""Tables that are long, wide, deep or bushy."""

from collections.abc import Iterator
from random import Random

from conformance.protocol import Request
from conformance.requests.edits import (
    changed,
    make_request,
    priors_like,
    stump,
    with_settings,
)


def distinct_values(criterion: str, count: int, random: Random) -> Iterator[Request]:
    """Steps at places where bins, by rank or by width, seldom have an edge; then sheer noise."""
    for step in (1, 2, count // 2 + 1, count - 2):
        order = random.sample(range(count), count)
        request = make_request(criterion, [order], [int(value >= step) for value in order])
        request["queries"] = [[value] for value in range(max(0, step - 3), step + 2)]
        yield stump(request)
    noise = [row % 2 if row < 2 else random.randrange(2) for row in range(count)]
    yield with_settings(make_request(criterion, [range(count)], noise), max_depth=3)


def long_table(criterion: str, count: int, random: Random) -> Iterator[Request]:
    """So weak a trend that any sample of the rows prefers another cut."""
    columns = [[random.randrange(levels) for _ in range(count)] for levels in (24, 2)]
    y = [int(random.random() < 0.49 + value / 1200) for value in columns[0]]
    yield with_settings(make_request(criterion, columns, y), max_depth=2)


def long_table_with_everything(criterion: str, count: int, random: Random) -> Iterator[Request]:
    """Sorted by a drifting response, so that no stretch of the rows stands for the whole."""
    spread = 12 if criterion.startswith("least") else 3
    y = sorted(random.randrange(spread) for _ in range(count))
    columns = [
        [
            None if random.random() < 0.1 else (value // 3 + random.randrange(levels)) % 5
            for value in y
        ]
        for levels in (5, 4)
    ]
    request = make_request(
        criterion, columns, y, [5], max_depth=1, min_leaf=count // 5, max_surrogates=1
    )
    yield changed(request, weights=[1 + row * 3 // count for row in range(count)])
    yield make_request(criterion, [[value // 2 + row % 2 for row, value in enumerate(y)]], y)
    yield make_request(criterion, [[3 * value // spread for value in y]], y, [3])


def many_queries(criterion: str, count: int, random: Random) -> Iterator[Request]:
    """Far more queries than rows, in no order."""
    request = make_request(criterion, [range(6)], [0, 1, 2, 0, 2, 1])
    yield changed(request, queries=[[value] for value in random.choices(range(6), k=count)])


def deep_chain(criterion: str, depth: int, random: Random) -> Iterator[Request]:
    """Alternating responses, of which each split can part only one from the rest."""
    yield make_request(criterion, [range(depth + 1)], [row % 2 for row in range(depth + 1)])


def chain_without_ties(criterion: str, depth: int, random: Random) -> Iterator[Request]:
    """Ever longer runs, so that there is one right tree, whose depth shows in its predictions."""
    x = [run for run in range(depth + 1) for _ in range(run + 1)]
    request = make_request(criterion, [x], [run % 2 for run in x])
    yield changed(request, queries=[[run] for run in range(depth + 1)])


def limited_chain(criterion: str, depth: int, random: Random) -> Iterator[Request]:
    """A chain without ties, far deeper than a balanced tree, and a limit just short of it."""
    if criterion.startswith("least"):
        rows = range(depth + 3)
        chain = make_request(criterion, [rows], [3.0**row / 81 for row in rows])
    else:
        chain = next(chain_without_ties(criterion, depth + 2, random))
    yield with_settings(chain, max_depth=depth)


def many_leaves(criterion: str, count: int, random: Random) -> Iterator[Request]:
    """A bushy tree, with a terminal node for each row or two."""
    x = random.sample(range(count), count)
    is_regression = criterion.startswith("least")
    y = [
        value + random.random() if is_regression else value * 7 // count + value % 2 for value in x
    ]
    yield make_request(criterion, [x], [round(value, 2) for value in y])


def sheer_noise(criterion: str, count: int, random: Random) -> Iterator[Request]:
    """No setting and no signal, so that the tree has many small nodes that are much alike."""
    columns = [random.choices(range(values), k=count) for values in (count, count, 12, 4)]
    yield make_request(criterion, columns, [row % 2 + (row % 7 == 0) for row in range(count)])


def many_columns(criterion: str, count: int, random: Random) -> Iterator[Request]:
    """Noise, but for one column that tells the responses apart."""
    y = [row % 2 for row in range(16)]
    for useful in (count - 1, count - 2, *random.sample(range(count - 2), 2)):
        noise = [[random.randrange(4) for _ in y] for _ in range(count)]
        noise[useful] = [10 * value + random.randrange(4) for value in y]
        yield make_request(criterion, noise, y)
    # The only surrogate lies at the far end from its split.
    yield make_request(criterion, [y, *[[0] * len(y)] * (count - 2), y], y, max_surrogates=1)
    # Noise alone: the best column of one node says nothing of its children's.
    noise = [[random.randrange(16) for _ in range(40)] for _ in range(count)]
    yield make_request(criterion, noise, [row % 4 for row in range(40)])


def many_classes(criterion: str, count: int, random: Random) -> Iterator[Request]:
    """Each class once, and the last few often enough to win their nodes."""
    y = [*range(count), *(count - 1 - row % 3 for row in range(12))]
    request = make_request(criterion, [[label % 3 for label in y]], y)
    yield request
    if count < 20:  # Every class has a prior and costs of its own.
        classes = range(count)
        costs = [
            [(actual * 7 + given * 3) % 11 + 1 if actual != given else 0 for given in classes]
            for actual in classes
        ]
        yield with_settings(
            request, priors=priors_like([1 + label for label in classes]), costs=costs
        )
    # A node of two classes whose numbers differ only in their highest binary digit.
    twin = 1 << ((count - 1).bit_length() - 1)
    y = [*range(count), *[0, twin] * 12]
    apart = [int(label in (0, twin)) for label in y]
    yield make_request(criterion, [apart, [(label + (label == twin)) % 2 for label in y]], y)
