"""Deals choices from shuffled decks, so that none is left out by chance."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from numpy.random import RandomState

Card = TypeVar("Card")


@dataclass
class Dealer:
    """``random`` is NumPy's frozen generator: a seed gives the same numbers in every version."""

    random: RandomState
    _left: dict[str, list[int]] = field(default_factory=dict)

    def deal(self, name: str, deck: Sequence[Card]) -> Card:
        """The next card of the deck of this name. It is shuffled again once it has run out."""
        if not self._left.get(name):
            self._left[name] = self.random.permutation(len(deck)).tolist()
        return deck[self._left[name].pop() % len(deck)]

    def one_in(self, count: int, name: str) -> bool:
        return self.deal(name, range(count)) == 0
