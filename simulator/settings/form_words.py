"""Messages in the words of the settings form, for the window. Files, Python and commands keep the keys."""

import re

from simulator.base.schema import settings_of, words_of
from simulator.layers.formula import CALLABLE
from simulator.settings.display_names import name_of
from simulator.settings.experiment import Experiment

_KEY = re.compile(r"""(?<![\w."'/\\-])[a-z_]+\.\w+(?![\w"'/\\-]|\.\w)""")  # not quoted, nor part of a path
_JOINED_WORDS = re.compile(r"(?<![\w./\\])[a-z]+(?:_[a-z]+)+(?![\w/\\]|\.\w)")


def in_form_words(message: str) -> str:
    """The message with "Activation" for `network.activation`, and "squared error" for `squared_error`.

    One about a TOML file stays as it is, since the keys are what its reader must find there.
    """
    if ".toml" in message:
        return message
    settings = settings_of(Experiment)
    words = words_of(Experiment) - set(CALLABLE)  # a formula needs its functions spelled as they are
    message = _KEY.sub(lambda key: settings[key[0]].title if key[0] in settings else key[0], message)
    return _JOINED_WORDS.sub(lambda word: name_of(word[0]) if word[0] in words else word[0], message)
