"""Backprop Studio: the window, or a command."""

import gc
import os
import sys


def main() -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the engine uses one; idle ones would spin
    gc.disable()  # importing makes many objects and little garbage
    try:
        from simulator import cli
    except KeyboardInterrupt:
        return 130
    finally:
        gc.freeze()
        gc.enable()
    return cli.run(
        sys.argv[1:], window="widgets.commands.window", others={"export": "widgets.commands.export"}
    )


if __name__ == "__main__":
    sys.exit(main())
