"""The Help menu, and Quit."""

from widgets.controls.actions import Action
from widgets.features.help.dialogs import show_about, show_shortcuts
from widgets.window.window import Window


def install(window: Window) -> None:
    window.action_table.add(Action("quit", "File", "Quit", window.close, "Ctrl+Q"))
    window.action_table.add(
        Action("shortcuts", "Help", "Keyboard and mouse", lambda: show_shortcuts(window), "F1"),
        Action("glossary", "Help", "Glossary…", lambda: _show_glossary(window)),
        Action("about", "Help", "About Backprop Studio", lambda: show_about(window)),
    )


def _show_glossary(window: Window) -> None:
    from widgets.features.course.glossary_view import GlossaryDialog

    GlossaryDialog(window).show()
