import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator.lessons.markup import Span, TextLink, paragraphs, unwrapped


def outline(text):
    return [(each.depth, each.marker, "".join(span.text for span in each.spans)) for each in paragraphs(text)]


def test_markup_becomes_spans_and_html_stays_text():
    assert [each.spans for each in paragraphs("**a** <b>\n*c* \\$1 $x$.\n\n$$y$$[go](do:play)")] == [
        [
            Span("bold", "a"),
            Span("plain", " <b> "),
            Span("italic", "c"),
            Span("plain", " "),
            Span("plain", "$"),
            Span("plain", "1 "),
            Span("formula", r"x\text{.}"),
        ],
        [Span("display", "y"), Span("link", "go", TextLink("do", "play"))],
    ]


def test_lists_are_bulleted_numbered_and_nested():
    text = "Passes:\n1. Forward\nfirst\n   - $a\n   - b$\n   - loss\n\n   More\n3) Back\n\nDone"
    assert outline(text) == [
        (0, "", "Passes:"),
        (1, "1.", "Forward first"),
        (2, "•", "a - b"),
        (2, "•", "loss"),
        (1, "", "More"),
        (1, "3)", "Back"),
        (0, "", "Done"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "The error is t\n- y, and the sum is a\n+ b.",
        "It falls to\n1. Then to\n0. Done.",
        "4. That is the answer.",
        "- 3 is the gradient.",
        "- - -",
        "# w_1_ and `x` &amp; <https://example.org>\n===",
        "      > indented",
    ],
)
def test_text_that_only_resembles_markdown_is_shown_as_typed(text):
    assert outline(text) == [(0, "", " ".join(text.split()))]


def test_a_list_nested_too_deeply_loses_no_words():
    assert outline("- " * 30 + "deep")[-1] == (4, "•", "- " * 26 + "deep")


@given(st.lists(st.sampled_from(["- a", "  - b", "1. c", "2. d", "e:", "f", "  g", ""])).map("\n".join))
def test_unwrapping_for_the_editor_keeps_the_meaning(text):
    assert paragraphs(unwrapped(text)) == paragraphs(text)
