"""The end of the tape: what the outputs aim at, and the loss that says how far they miss."""

from simulator.layers.loss_spec import LossSpec
from simulator.layers.recorder import Recorder
from simulator.layers.tape import SteppingStop, Tensor

# These give their derivative by the output ŷ. Any other gives it by the sum z, past the activation.
_THROUGH_THE_ACTIVATION = ("squared_error", "half_squared_error")


def record_loss(tape: Recorder, loss: LossSpec, output: SteppingStop) -> Tensor:
    """Write the targets "t" and the row's "loss" after the output layer. Returns the data's own targets.

    With a target at each step, the "loss" has each step's share of the row's.
    """
    *steps, _ = output.outputs.shape
    axes = output.outputs.axes
    y = t = tape.tensor((*steps, 1 if loss.one_of_many else loss.outputs), axes)
    coding = {"one_of_many": loss.one_of_many, "no": loss.no}
    if loss.one_of_many or loss.no != 0:
        t = tape.write(
            "encode", {}, tape.tensor((*steps, loss.outputs), axes), others={"x": y}, settings=coding
        )
    inputs = {"x": output.sums, "y": output.outputs}
    unsloped = "x" if loss.name in _THROUGH_THE_ACTIVATION else "y"
    others = {"targets": tape.name(t, "t", "target"), unsloped: inputs.pop(unsloped)}
    function = "softmax_cross_entropy" if loss.output == "softmax" else loss.name
    row_loss = tape.name(tape.tensor((*steps, 1), axes), "loss", "this row's loss", r"\ell")
    tape.write(
        "loss", inputs, row_loss, others=others, function=function, settings=coding | {"share": loss.share}
    )
    return y
