"""The menu entries that export pictures, tables, weights and scripts, and that load weights."""

from functools import partial

from widgets.controls.actions import Action
from widgets.features.exporting.loading_weights import choose_weights, open_weights
from widgets.features.exporting.writing import (
    SHEET_TITLES,
    export_numpy_script,
    export_script,
    export_sheet,
    export_weights,
)
from widgets.features.files.document import Document
from widgets.figure_style import FigureStyle
from widgets.window.window import Opener, Window


def install(window: Window, document: Document) -> Opener:
    """Add the entries, and return the opener of files of weights."""
    style = FigureStyle()  # the last one chosen, since a paper's figures should match

    def picture(kind: str) -> None:
        from widgets.features.exporting.copying import panel_pointed_at
        from widgets.features.exporting.dialog import PictureDialog

        dialog = PictureDialog(window, document.stem, panel_pointed_at(window), kind, style)
        dialog.accepted.connect(lambda: remember(dialog.last_style))
        dialog.open()

    def remember(chosen: FigureStyle) -> None:
        nonlocal style
        style = chosen

    def copy_panel() -> None:
        from widgets.features.exporting.copying import copy, panel_pointed_at, picture_on_screen

        if name := panel_pointed_at(window):
            picture_on_screen(window, name, partial(copy, window))

    action = partial(Action, enabled=lambda: window.session.view_state is not None)
    menu = "File/Export"
    window.action_table.add(
        action(
            "load_weights",
            "File",
            "Load weights…",
            partial(choose_weights, window),
            tip="Safetensors of an nn.Sequential",
        ),
    )
    window.action_table.add(
        action(
            "export_picture",
            menu,
            "Picture…",
            partial(picture, "png"),
            "Ctrl+E",
            "A panel or the window, as PNG, SVG or PDF",
        ),
        action(
            "export_animation",
            menu,
            "Animation…",
            partial(picture, "gif"),
            tip="The training run, or one backprop pass, as a GIF",
        ),
    )
    window.action_table.add(
        *(
            action(
                f"export_{name}",
                menu,
                f"{title} as CSV…",
                partial(export_sheet, window, document, name),
            )
            for name, title in SHEET_TITLES.items()
        )
    )
    window.action_table.add(
        action(
            "export_tensors",
            menu,
            "Weights for PyTorch…",
            partial(export_weights, window, document),
            tip="Safetensors that an nn.Sequential loads",
        ),
        action(
            "export_script",
            menu,
            "PyTorch script…",
            partial(export_script, window, document),
            tip="It repeats the experiment, on a GPU where there is one",
        ),
        action(
            "export_numpy",
            menu,
            "NumPy script…",
            partial(export_numpy_script, window, document),
            tip="The same, with its backward pass written out by hand",
        ),
    )
    window.action_table.add(
        action(
            "copy_panel",
            "Edit",
            "Copy a picture of this panel",
            copy_panel,
            "Ctrl+Shift+C",
            "The one under the pointer",
        )
    )
    return partial(open_weights, window)
