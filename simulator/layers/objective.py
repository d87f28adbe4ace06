"""The end of the tape: what the outputs aim at, and the loss that says how far they miss."""

from simulator.layers.loss_spec import LossSpec
from simulator.layers.recorder import Recorder
from simulator.layers.tape import SteppingStop, Tensor

# These give their derivative by the output ŷ. Any other gives it by the sum z, past the activation.
_THROUGH_THE_ACTIVATION = ("squared_error", "half_squared_error")


def record_loss(tape: Recorder, loss: LossSpec, output: SteppingStop) -> Tensor:
    """Write the targets "t" and the row's "loss" after the output layer. Returns the data's own targets."""
    y = t = Tensor(tape.layer, (1 if loss.one_of_many else loss.outputs,))
    coding = {"one_of_many": loss.one_of_many, "no": loss.no}
    if loss.one_of_many or loss.no != 0:
        t = tape.write("encode", {}, Tensor(tape.layer, (loss.outputs,)), others={"x": y}, settings=coding)
    inputs = {"x": output.sums, "y": output.outputs}
    unsloped = "x" if loss.name in _THROUGH_THE_ACTIVATION else "y"
    others = {"targets": tape.name(t, "t", "target"), unsloped: inputs.pop(unsloped)}
    function = "softmax_cross_entropy" if loss.output == "softmax" else loss.name
    row_loss = tape.name(Tensor(tape.layer, (1,)), "loss", "this row's loss", r"\ell")
    tape.write(
        "loss", inputs, row_loss, others=others, function=function, settings=coding | {"share": loss.share}
    )
    return y
