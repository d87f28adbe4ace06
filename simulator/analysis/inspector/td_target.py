"""The step that finds the target of TD(0), from the reward and the next time step's value."""

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import Phrase, Step, Term, equation
from simulator.base.arrays import Floats
from simulator.data.split import Part
from simulator.model.evaluation import predict
from simulator.model.model import Model


def target_steps(model: Model, values: Floats, row: Part) -> list[Step]:
    """t = r + γ·V′ for a part of one row. A row whose target is simply given needs no step."""
    if row.next_x is None:
        return []
    reward = Term("r", "reward", row.y.item())
    discount = Term(r"\gamma", "discount", model.settings.training.discount)
    next_value = Term("V'", "next step's value", predict(model, values, row.next_x).item())
    phrase = Phrase(r"r + \gamma \, V'", reward + discount * next_value)
    sentence = "The target is the reward, plus what the same weights predict at the next time step."
    target = Term("t", "target", phrase.expression.evaluate())
    return [equation("loss", sentence, target, phrase, derivations.TD_TARGET)]
