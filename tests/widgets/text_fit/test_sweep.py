"""No text in the window is cut, elided or overlapped.

A sample runs by default. TEXT_FIT=all in the environment makes the whole sweep, and words narrow it, as in
TEXT_FIT="digits 1024x768 presenting panel=network". `python -m tests.widgets.text_fit` takes the same words.
"""

import os

import pytest

from tests.widgets.text_fit.sweep import Selection, sweep

SAMPLE = (
    "first 1366x768 plain update",
    "cross-validation 1024x768 presenting analysed",
    "new_exercise 960x540 plain backward panel=network panel=solution panel=book",
    "deep_maps 960x540 1366x768 plain backward panel=network panel=settings",
    "feature_maps 960x540 opened panel=network panel=pad panel=mistakes panel=input_gradient panel=confusion",
    "recurrent one_block 960x540 1366x768 plain backward panel=network panel=typing",
    "word_stack series 960x540 opened panel=network panel=typing panel=sample panel=forecast",
    "by-hand 1920x1080 presenting backward",
    "one_block 1024x768 presenting loss backward panel=best_epoch panel=chain_rule",
)


def parts():
    for words in [os.environ["TEXT_FIT"]] if "TEXT_FIT" in os.environ else SAMPLE:
        scenes, selection = Selection.of(words.split())
        yield from (pytest.param(scene, selection, id=scene) for scene in scenes)


@pytest.mark.timeout(3600 if "TEXT_FIT" in os.environ else 180)
@pytest.mark.parametrize(("scene", "selection"), list(parts()))
def test_no_text_is_cut_elided_or_overlapped(qapp, scene, selection):
    found = {view: faults for view, _, faults in sweep(scene, selection)}
    assert found or selection.panels
    report = [f"{view}: {fault}" for view, faults in found.items() for fault in faults]
    assert not report, "\n".join(report)
