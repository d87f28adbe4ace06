import pytest

from simulator.base.errors import StudioError
from simulator.opening import open_any
from simulator.settings.form_words import in_form_words


def test_keys_and_joined_words_become_the_forms():
    message = 'network.output cannot be "step" with the cross_entropy loss. See training.loss.'
    assert in_form_words(message) == 'Output cannot be "step" with the cross-entropy loss. See Loss.'


@pytest.mark.parametrize(
    "message",
    [
        'No column is called "data.rows" or "row_id".',
        "Cannot read /a/data.rows or data.x.csv.",
        'At "leaky_relu(x) ▸y"',
    ],
)
def test_the_users_own_names_stay(message):
    assert in_form_words(message) == message


def test_a_mistake_in_a_file_keeps_the_key_that_is_written_there(tmp_path):
    (tmp_path / "mine.toml").write_text("[network]\ndropout = 2")
    with pytest.raises(StudioError) as refusal:
        open_any(str(tmp_path / "mine.toml"))
    assert in_form_words(str(refusal.value)).startswith("mine.toml: network.dropout cannot be 2")
