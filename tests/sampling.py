"""Tests with many cases run a fixed sample of them. TESTS=all in the environment runs every case."""

import itertools
import os
import random

EVERY_CASE = os.environ.get("TESTS") == "all"


def how_many(usually, at_most):
    return at_most if EVERY_CASE else usually


def sample(cases, usually, seed):
    """Some of a list's cases. The same `seed`, which may be any value, picks the same ones."""
    return random.Random(repr(seed)).sample(cases, how_many(min(usually, len(cases)), len(cases)))


def combinations(*choices):
    """Tuples of one value from each list, among which every two values of different lists meet."""
    cases = list(itertools.product(*choices))
    if EVERY_CASE:
        return cases
    places = list(itertools.product(*(range(len(each)) for each in choices)))
    pairs_of = {
        number: set(itertools.combinations(enumerate(places[number]), 2))
        for number in random.Random(0).sample(range(len(cases)), len(cases))
    }
    unmet, chosen = set().union(*pairs_of.values()), []
    while unmet:
        best = max(pairs_of, key=lambda number: len(pairs_of[number] & unmet))
        unmet -= pairs_of[best]
        chosen.append(cases[best])
    return chosen
