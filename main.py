"""Backprop Studio: the window, or a command."""

import gc
import os
import sys


def main() -> int:
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # as on Windows, when there is no console
            setattr(sys, stream, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the engine uses one; idle ones would spin
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # the same, for macOS before version 15
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # finding them reads every package's files
    gc.disable()  # importing makes many objects and little garbage
    try:
        from simulator.commands import cli
        from simulator.commands.blas_import import import_blas_alone
        from simulator.commands.interrupt import exit_soon_after_ctrl_c

        import_blas_alone()
    except KeyboardInterrupt:
        return 130
    finally:
        gc.freeze()
        gc.enable()
    exit_soon_after_ctrl_c()
    others = {name: f"widgets.commands.{name}" for name in ("export", "solve")}
    return cli.run(sys.argv[1:], window="widgets.commands.window", others=others)


if __name__ == "__main__":
    sys.exit(main())
