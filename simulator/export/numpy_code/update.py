"""The update as NumPy: clipping, weight decay, the optimizer and L1, each only where it is in use."""

import numpy as np

from simulator.base.arrays import Floats
from simulator.engine import optimizers
from simulator.export.numpy_code.listing import Listing
from simulator.export.numpy_code.names import TapeNames
from simulator.layers.tape import Block
from simulator.model.model import Model
from simulator.model.saliences import parameter_saliences
from simulator.training.parameter_groups import parameter_groups
from simulator.training.trace import Trace

# The code's name for each setting, with its key under [training] and its meaning.
_SETTINGS = {
    "decay": ("weight_decay", "weight decay λ"),
    "l1": ("l1", "the L1 penalty's strength"),
    "momentum": ("momentum", "the share of the velocity that is kept"),
    "beta1": ("beta1", "β₁, the share of the gradient's running mean that is kept"),
    "beta2": ("beta2", "β₂, the share of its square's running mean that is kept"),
    "eps": ("epsilon", "ε, which keeps the divisor above zero"),
    "max_norm": ("clip", "the greatest length that the gradient may have"),
}


class UpdateCode:
    """Writes the lines that change each block of parameters, as `engine/optimizers.py` does."""

    def __init__(self, code: Listing, names: TapeNames, model: Model) -> None:
        self._code = code
        self._names = names
        self._model = model
        self._training = model.settings.training
        self._is_adam = self._training.optimizer in ("adam", "adamw")
        self._averages: list[str] = []  # the optimizer's variables, which start at 0
        self._masks: dict[Block, str] = {}  # of the blocks in which only some numbers learn
        groups = parameter_groups(model)
        self._learns: Floats = np.repeat(groups["learns"], groups["size"]).astype(np.float64)
        self._saliences = parameter_saliences(model)
        self.learning = [block for block in model.network.blocks if block.of(self._learns).any()]

    def write(self) -> None:
        code = self._code
        code.begin("update", "Update")
        for block in self.learning:
            if not (mask := self._names.held(block, self._learns)).all():
                name = f"learns_{self._names.of(block)}"
                self._masks[block] = code.define_constant(name, "0 where it is frozen", mask)
        if self._training.clip != "none":
            self._write_clipping()
        if self._is_adam:
            code.setup.append("step = 0")
            code.define_changing(
                "step", "the optimizer's updates so far", lambda state: state.optimizer_steps
            )
            code.add("step += 1")
        for block in self.learning:
            code.groups = (self._model.network.updating_group(block),)
            self._write_block(block)
        if self._averages:
            code.setup.append(f"{' = '.join(self._averages)} = 0")

    def _setting(self, name: str) -> str:
        key, meaning = _SETTINGS[name]
        return self._code.define_setting(name, meaning, getattr(self._training, key))

    def _masked(self, block: Block, factor: str) -> str:
        return f"{self._masks[block]} * {factor}" if block in self._masks else factor

    def _write_clipping(self) -> None:
        code, longest = self._code, float(self._training.clip)
        gradients = ", ".join(self._masked(block, self._names.gradient(block)) for block in self.learning)
        code.define("norm", "the length of the whole gradient", lambda trace, _: trace.gradient_norm)
        code.add(f"norm = np.sqrt(sum(np.sum(each**2) for each in [{gradients}]))")
        code.define(
            "clip",
            "the share of the gradient that is used",
            lambda trace, _: min(1.0, longest / (trace.gradient_norm + optimizers.CLIP_GUARD)),
        )
        code.add(f"clip = min(1, {self._setting('max_norm')} / (norm + {optimizers.CLIP_GUARD}))")

    def _write_block(self, block: Block) -> None:
        code, training = self._code, self._training
        p, rate = self._names.of(block), self._masked(block, "rate")
        if (saliences := self._names.held(block, self._saliences)).min() < 1:
            rate += " * " + code.define_constant("salience", "α, each cue's share of the rate", saliences)
        decay = training.weight_decay if training.decay_biases or block.kind == "weights" else 0.0
        is_decoupled = training.optimizer == "adamw"
        direction, divisor = self._direction(block, self._gradient(block, 0.0 if is_decoupled else decay))
        if decay and is_decoupled:
            code.add(f"{p} *= 1 - {rate} * {self._setting('decay')}")
        code.add(f"{p} {'-=' if code.notation.sign > 0 else '+='} {rate} * {direction}")
        if training.l1 and block.kind == "weights":
            pull = f"{rate} * {self._setting('l1')}"
            if training.momentum and not self._is_adam:
                pull += " / (1 - momentum)"
            if divisor:
                pull += f" / {divisor}"
            code.add(f"{p} = np.sign({p}) * np.maximum(np.abs({p}) - {pull}, 0)")

    def _gradient(self, block: Block, decay: float) -> str:
        """The name of what the optimizer is given: the gradient, after any clipping and decay."""
        code, p = self._code, self._names.of(block)
        given = gradient = self._names.gradient(block)
        if self._training.clip != "none":
            given = f"clip * {given}"
        if decay:
            given += f" {'+' if code.notation.sign > 0 else '-'} {self._setting('decay')} * {p}"
        if given == gradient:
            return gradient

        def read(trace: Trace, _slot: int) -> Floats:
            with_decay = trace.applied_gradient + decay * trace.before.values[: len(trace.gradient)]
            return code.notation.sign * self._names.held(block, with_decay)

        code.add(f"g{p} = {given}")
        return code.define(f"g{p}", f"{gradient} as the optimizer gets it", read)

    def _direction(self, block: Block, g: str) -> tuple[str, str]:
        """Write the optimizer's averages. Returns what the rate multiplies, and any divisor in that."""
        code, training = self._code, self._training
        divisor = ""
        if self._is_adam:
            v = self._velocity("running mean of the gradient", block)
            code.add(f"{v} = {self._setting('beta1')} * {v} + (1 - beta1) * {g}")
            divisor = f"(np.sqrt({self._square(block, g)} / (1 - beta2**step)) + {self._setting('eps')})"
            return f"{v} / (1 - beta1**step) / {divisor}", divisor
        if training.optimizer == "rmsprop":
            divisor = f"(np.sqrt({self._square(block, g)}) + {self._setting('eps')})"
            g = f"{g} / {divisor}"
        if not training.momentum:
            return g, divisor
        v = self._velocity("velocity", block)
        code.add(f"{v} = {self._setting('momentum')} * {v} + {g}")
        return f"({g} + momentum * {v})" if training.nesterov and not divisor else v, divisor

    def _velocity(self, meaning: str, block: Block) -> str:
        code, p = self._code, self._names.of(block)
        self._averages.append(f"v{p}")
        return code.define_changing(
            f"v{p}",
            f"{meaning} of {p}",
            lambda state: code.notation.sign * self._names.held(block, state.velocity),
        )

    def _square(self, block: Block, g: str) -> str:
        """Write the running mean of the gradient's square, and return its name."""
        code, beta = self._code, self._setting("beta2")
        s = f"s{self._names.of(block)}"
        self._averages.append(s)
        code.add(f"{s} = {beta} * {s} + (1 - {beta}) * {g}**2")
        return code.define_changing(
            s, f"running mean of {g}²", lambda state: self._names.held(block, state.square)
        )
