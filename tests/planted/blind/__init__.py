"""Rounds of faults written from the specification and bug reports, without sight of the judges."""

from importlib import import_module

from tests.planted.base import catalogue

ROUNDS = [catalogue(import_module(f"{__name__}.round_{number}")) for number in range(1, 15)]
