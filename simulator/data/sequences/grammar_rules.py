"""A toy language, such as "the old dog chases a girl . a boy eats the cake ."

A word's class decides what can follow it. So a network that predicts the next word comes to give the words
of one class like states, though nothing tells it the classes.
"""

import numpy as np
from numpy.random import Generator

from simulator.base.arrays import Integers

FULL_STOP = "."
WORD_CLASSES = {
    "article": ("the", "a"),
    "adjective": ("big", "small", "old"),
    "animate noun": ("boy", "girl", "cat", "dog"),
    "food noun": ("cake", "pie", "bun"),
    "intransitive verb": ("sleeps", "runs", "sings"),
    "transitive verb": ("sees", "chases", "likes"),
    "eating verb": ("eats", "bites"),
    "full stop": (FULL_STOP,),
}
WORDS = tuple(word for words in WORD_CLASSES.values() for word in words)
CLASS_OF_EACH = tuple(name for name, words in WORD_CLASSES.items() for _ in words)

# A sentence is one of these, all equally likely. Half of the adjectives are then left out.
_SUBJECT = ("article", "adjective", "animate noun")
SENTENCES = (
    (*_SUBJECT, "intransitive verb", "full stop"),
    (*_SUBJECT, "transitive verb", "article", "adjective", "animate noun", "full stop"),
    (*_SUBJECT, "eating verb", "article", "adjective", "food noun", "full stop"),
)


def draw(rows: int, length: int, random: Generator) -> Integers:
    """(rows, length) indices into `WORDS`. A row begins with a sentence, and may end in the middle of one."""
    names = list(WORD_CLASSES)
    unused = -1
    patterns = np.full((len(SENTENCES), max(map(len, SENTENCES))), unused)
    for pattern, sentence in zip(patterns, SENTENCES, strict=True):
        pattern[: len(sentence)] = [names.index(name) for name in sentence]
    enough = length // (min(map(len, SENTENCES)) - 1) + 1  # sentences, were each the shortest
    classes = patterns[random.integers(len(patterns), size=(rows, enough))].reshape(rows, -1)
    classes[(classes == names.index("adjective")) & (random.random(classes.shape) < 0.5)] = unused
    used_first = np.argsort(classes == unused, axis=1, kind="stable")
    classes = np.take_along_axis(classes, used_first[:, :length], axis=1)
    sizes = np.array([len(words) for words in WORD_CLASSES.values()])
    words: Integers = (sizes.cumsum() - sizes)[classes] + random.integers(sizes[classes])
    return words
