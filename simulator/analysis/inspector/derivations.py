"""What "Why?" says of each step. They are written with derivatives, not δ, so they hold in any notation."""

import re
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Derivation:
    """The reason for a step: a sentence or two, and a line of mathematics."""

    text: str
    latex: str = ""


def _why(text: str, latex: str = "") -> Derivation:
    """A derivation in whose LaTeX <a|z> is short for the partial derivative of a by z."""
    return Derivation(
        text, re.sub(r"<([^<>|]+)\|([^<>|]+)>", r"\\frac{\\partial \\! \1}{\\partial \\! \2}", latex)
    )


OPPOSITE_SIGN = "Here δ = −∂ℓ/∂z, so each error has the opposite sign."

# Forward

WEIGHTED_SUM = _why(
    "A weight says how much its input counts, and a bias shifts the sum whatever the inputs are. "
    "The sum is linear in each, which keeps its derivatives simple.",
    r"<z|w_i> = x_i, \quad <z|x_i> = w_i, \quad <z|b> = 1",
)
ACTIVATION = _why(
    "A weighted sum of weighted sums is just another weighted sum. Only an activation that bends lets more "
    "layers do more than one.",
    r"w_2 (w_1 x + b_1) + b_2 = (w_2 w_1) \, x + (w_2 b_1 + b_2)",
)
LINEAR = _why("A linear unit passes its sum on as it is, so it can give any number.")
THRESHOLD = _why(
    "The unit only says which side of 0 its sum is on. Books differ on what it gives at exactly 0, so that "
    "is a setting. It is flat on both sides, so the loss takes its derivative by z directly."
)
SOFTMAX = _why(
    "Exponentials are positive and keep their order. Divided by their total they add up to 1, so they can "
    "be read as probabilities.",
    r"\Sigma_j \, \frac{e^{z_j}}{\Sigma_k \, e^{z_k}} = 1",
)
STANDARDIZING = _why(
    "Taking off the mean and dividing by the deviation keeps the sums at one scale, however the weights "
    "grow. The 10⁻⁵ guards against dividing by 0."
)
RESCALING = _why(
    "A learned scale and shift let the unit choose its own spread and mean again.",
    r"<u|\gamma> = \hat{z}, \quad <u|\beta> = 1, \quad <u|\hat{z}> = \gamma",
)
MASKING = _why(
    "A dropped or silenced unit is multiplied by 0. Where a share p is dropped, the rest are scaled up, so "
    "that the average stays as it is without dropout.",
    r"p \cdot 0 + (1 - p) \cdot \frac{h}{1 - p} = h",
)
SKIPPING = _why(
    "Adding the layer's input gives the error a way back with a slope of 1, however flat the layer is.",
    r"a = h + x \quad \Rightarrow \quad <a|x> = <h|x> + 1",
)
COMBINING = _why("The layer joins two values unit by unit, so the error will go back to both.")
CONVOLUTION = _why(
    "A filter is one small weighted sum, taken at every place with the same weights. So what it learns to "
    "find in one place, it finds in all. Rows i, u and columns j, v count from 0 in the formula."
)
MAX_POOLING = _why("The largest says that the feature is somewhere in the window, and forgets just where.")
AVERAGE_POOLING = _why("The mean says how much of the feature the window holds, and forgets just where.")
LOOKUP = _why(
    "Taking a row is the same as multiplying the table by an input that is 1 for this symbol and 0 for the "
    "others. So the table's numbers are weights, and learn as weights do."
)
SCORING = _why(
    "A score is large where the query and the key point the same way. Dividing by the root of their d units "
    "keeps a wide head's scores small enough for softmax to have a slope."
)
MIXING = _why("The attention weights add up to 1, so the result is a weighted mean of the steps' values.")
CAUSAL_MASK = _why(
    "The later steps hold the very symbols that are to be predicted. Softmax leaves them out, as if their "
    "scores were −∞."
)

# Losses, and their derivatives

SQUARED_ERROR = _why(
    "A square is never negative, is 0 only at the target, and counts a large miss much more than a small "
    "one. Some books halve it, to cancel the 2 in its derivative."
)
SQUARE_SLOPE = _why(
    "The power rule brings down a 2, which a ½ in the loss cancels. A mean over n outputs divides by n.",
    r"\frac{d}{d\hat{y}} (\hat{y} - t)^2 = 2 (\hat{y} - t), \quad "
    r"\frac{d}{d\hat{y}} \frac{1}{2} (\hat{y} - t)^2 = \hat{y} - t",
)
CROSS_ENTROPY = _why(
    "It is −ln of the probability given to what is true, and grows without limit as that nears 0. A target "
    "between 0 and 1 weighs yes against no, and the loss is then least at ŷ = t."
)
SIGMOID_CANCELS = _why(
    "The loss's derivative divides by ŷ(1 − ŷ), and the sigmoid's slope multiplies by it. They cancel.",
    r"<\ell|\hat{y}> \cdot <\hat{y}|z> = \left( \frac{1 - t}{1 - \hat{y}} - \frac{t}{\hat{y}} \right) "
    r"\hat{y} (1 - \hat{y}) = \frac{\hat{y} - t}{\hat{y} (1 - \hat{y})} \, \hat{y} (1 - \hat{y}) "
    r"= \hat{y} - t",
)
SOFTMAX_LOSS = _why(
    "It is −ln of the probability given to the true class: 0 when the network is sure and right, and "
    "without limit when it is sure and wrong."
)
SOFTMAX_CANCELS = _why(
    "The logarithm undoes softmax's exponential. What is left has the slope ŷ, less 1 for the true class.",
    r"\ell = \ln \Sigma_k \, e^{z_k} - z_{true} \quad \Rightarrow \quad "
    r"<\ell|z> = \frac{e^{z}}{\Sigma_k \, e^{z_k}} - t = \hat{y} - t",
)
PERCEPTRON = _why(
    "A right answer has ŷ − t = 0, and costs nothing. A wrong one costs more the further z is from changing "
    "sides. Descending this loss is the perceptron rule."
)
PERCEPTRON_SLOPE = _why(
    "A small change of z leaves the answer ŷ as it is, so ŷ − t counts as a constant.",
    r"\ell = (\hat{y} - t) \, z \quad \Rightarrow \quad <\ell|z> = \hat{y} - t",
)
HINGE = _why(
    "With t = ±1, t z is how far the sum lies on the right side of 0. Being right is not enough: the loss "
    "is 0 only from a margin of 1."
)
HINGE_SLOPE = _why(
    "Short of the margin the loss is the line 1 − t z. From the margin on it is flat.",
    r"t z < 1: \; <\ell|z> = -t, \qquad t z \ge 1: \; <\ell|z> = 0",
)
STEPS_LOSS = _why(
    "Every step has a target of its own. The mean counts them alike, however long the sequence is.",
    r"\ell = \frac{1}{T} \Sigma_t \, \ell_t \quad \Rightarrow \quad <\ell|z_t> = \frac{1}{T} <\ell_t|z_t>",
)

# Backward

SLOPES = {  # by activation
    "sigmoid": _why(
        "Differentiate 1 / (1 + e⁻ᶻ), and split the result in two. One part is a, and the other is 1 − a.",
        r"\frac{da}{dz} = \frac{e^{-z}}{(1 + e^{-z})^2} = \frac{1}{1 + e^{-z}} \cdot "
        r"\frac{e^{-z}}{1 + e^{-z}} = a (1 - a)",
    ),
    "tanh": _why(
        "tanh is sinh over cosh, each of which is the other's derivative. The quotient rule does the rest.",
        r"\frac{da}{dz} = \frac{\cosh^2 z - \sinh^2 z}{\cosh^2 z} = 1 - \tanh^2 z = 1 - a^2",
    ),
    "relu": _why("Above 0, ReLU is the line a = z. Below, it is flat. At the corner we take the slope 0."),
    "leaky_relu": _why("Above 0 it is the line a = z. Elsewhere it is a = 0.01 z, so some error gets by."),
    "gelu": _why(
        "Use the product rule. Φ is the area under the bell curve φ, so its derivative is φ.",
        r"\frac{d}{dz} \, z \, \Phi(z) = \Phi(z) + z \, \phi(z)",
    ),
    "linear": _why("The activation is a = z, so it moves exactly as much as z does."),
}
ANY_SLOPE = _why(
    "The slope is that of the tangent at the unit's own z. A formula is differentiated piece by piece, by "
    "the product rule and the chain rule.",
    r"(u v)' = u' v + u v', \qquad g(u)' = g'(u) \, u'",
)
CHAIN_RULE = _why(
    "A small change is passed along, and each link multiplies it by its own derivative. So the derivatives "
    "along the way multiply.",
    r"\Delta \ell \approx <\ell|a> \, \Delta a, \quad \Delta a \approx <a|z> \, \Delta z "
    r"\quad \Rightarrow \quad <\ell|z> = <\ell|a> \cdot <a|z>",
)
PARAMETER_GRADIENT = _why(
    "A weight reaches the loss only through its unit's sum, which it moves by its own input. A bias is a "
    "weight whose input is 1.",
    r"z = w x + \cdots \quad \Rightarrow \quad <\ell|w> = <\ell|z> \cdot <z|w> = <\ell|z> \cdot x",
)
SUM_OVER_PATHS = _why(
    "The value reaches the loss along a path through each unit that it feeds. A nudge goes down all the "
    "paths at once, and their effects add up.",
    r"<\ell|a> = \Sigma_k \, <z_k|a> \cdot <\ell|z_k> = \Sigma_k \, w_k \, <\ell|z_k>",
)
SUM_OVER_USES = _why(
    "What is used in several places reaches the loss along a path through each. A nudge goes down all the "
    "paths at once, and their effects add up.",
    r"<\ell|x> = \Sigma_u \, <\ell|y_u> \cdot <y_u|x>",
)
SOFTMAX_SLOPE = _why(
    "Raising one sum raises its own share and lowers all the others. Add up the paths through every share.",
    r"<a_k|z_j> = a_k ([k = j] - a_j) \quad \Rightarrow \quad "
    r"<\ell|z_j> = a_j \left( <\ell|a_j> - \Sigma_k \, a_k <\ell|a_k> \right)",
)
BATCH_NORM_SLOPE = _why(
    "A sum reaches the loss by three paths: directly, through the batch's mean, and through its deviation. "
    "The last two give the terms that are taken off.",
    r"<\mu|z> = \frac{1}{m}, \quad <\sigma|z> = \frac{\hat{z}}{m}",
)
RUNNING_NORM_SLOPE = _why(
    "Running statistics are constants in this pass, so batch norm is a straight line in z.",
    r"u = \gamma \, \frac{z - \mu}{\sigma} + \beta \quad \Rightarrow \quad <u|z> = \frac{\gamma}{\sigma}",
)
LAYER_NORM_SLOPE = _why(
    "A number reaches the loss by three paths: directly, through its step's mean, and through the deviation. "
    "The last two give the terms that are taken off.",
    r"<\mu|x> = \frac{1}{n}, \quad <\sigma|x> = \frac{\hat{x}}{n}",
)
CONVOLUTION_ERROR = _why(
    "As each filter k slides by, each of its weights u, v meets this cell at one place at most. That is a "
    "path to the loss, and the paths add up.",
    r"<\ell|x> = \Sigma_{k,u,v} \, w_{k,u,v} \, <\ell|z_{k,u,v}>",
)
MAX_POOLING_ERROR = _why(
    "A small change of the largest number changes the result by as much. One of any other changes nothing. "
    "In a tie, the first takes it all."
)
AVERAGE_POOLING_ERROR = _why(
    "Each of the n numbers moves the mean by 1/n of its own change.", r"<a|x> = \frac{1}{n}"
)
PRODUCT_ERROR = _why(
    "A product's slope by one factor is the other factor. The number is a factor in several sums, and the "
    "paths through them add up.",
    r"y = \Sigma_k \, p_k q_k \quad \Rightarrow \quad <y|p_k> = q_k",
)
UNUSED = _why("No path leads from this number to the loss, so changing it would change nothing.")
SHARED_GRADIENT = _why(
    "One weight serves every place or step. A nudge to it moves all their sums at once, each by the input "
    "that it met there, and the effects add up.",
    r"<\ell|w> = \Sigma_u \, <\ell|z_u> \cdot <z_u|w> = \Sigma_u \, <\ell|z_u> \cdot x_u",
)

# The batch

BATCH_LOSS = _why(
    "One update must serve every row of the batch. A sum of m rows takes steps m times as long as their "
    "mean does, so books that sum use smaller rates."
)
MEAN_GRADIENT = _why(
    "The derivative of a mean is the mean of the derivatives.",
    r"L = \frac{1}{m} \Sigma_r \, \ell_r \quad \Rightarrow \quad <L|w> = \frac{1}{m} \Sigma_r \, <\ell_r|w>",
)
SUMMED_GRADIENT = _why(
    "The derivative of a sum is the sum of the derivatives.",
    r"L = \Sigma_r \, \ell_r \quad \Rightarrow \quad <L|w> = \Sigma_r \, <\ell_r|w>",
)
MATRIX_SUMS = _why(
    "Each cell of a matrix product is a row times a column, added up: here, one unit's weighted sum for one "
    "example. So one product does them all."
)
MATRIX_ERRORS = _why(
    "Each cell is one unit's error for one example. A product with the transposed weights adds up the paths "
    "through the next layer, and ⊙ multiplies cell by cell."
)
MATRIX_GRADIENT = _why(
    "A weight's gradient is its input times its unit's error, added up over the examples. That is a row "
    "times a column, so one product gives them all."
)

# The update

DESCENT = _why(
    "The gradient points uphill, so a short enough step the other way lowers the loss, whatever its sign.",
    r"\Delta w = -\eta \, <L|w> \quad \Rightarrow \quad \Delta L \approx <L|w> \, \Delta w "
    r"= -\eta \left( <L|w> \right)^2 \le 0",
)
OPTIMIZER_STEP = _why(
    "The gradient points uphill. The optimizer has made a direction of it, and the rate η says how far "
    "to go the downhill way."
)
KEPT = _why("It still has a gradient, and errors still pass through its unit. Only the change is left out.")
REFUSED = _why("An update is applied only if all its numbers are finite, so the run stays where it is.")
SCHEDULE = _why(
    "Long steps make quick progress at first, and short ones let the weights settle. The rate changes only "
    "between epochs, so n counts whole ones."
)
NORM = _why("The gradient has a number for every parameter that learns. Its length is found as any vector's.")
CLIPPING = _why(
    "Every gradient is multiplied by the same share, so the step keeps its direction and only gets shorter. "
    "The 10⁻⁶ guards against dividing by 0."
)
DECAY = _why(
    "Decay is a penalty on size, added to the loss. Its derivative draws the value towards 0.",
    r"\frac{d}{dw} \left( L + \frac{\lambda}{2} w^2 \right) = <L|w> + \lambda w",
)
MOMENTUM = _why(
    "The velocity adds up past gradients, each fading by μ. Those that agree build up, and zigzags cancel.",
    r"1 + \mu + \mu^2 + \cdots = \frac{1}{1 - \mu}",
)
NESTEROV = _why(
    "The velocity will carry the weight on anyway, so Nesterov's step takes that in now: it is what the "
    "next velocity would be if the gradient stayed the same."
)
RUNNING_MEAN = _why(
    "Each update keeps a share β of the old mean, so this averages about the last 1 / (1 − β) updates."
)
BIAS_CORRECTION = _why(
    "After n updates, the shares in a running mean add up to less than 1. Dividing by their total mends it.",
    r"(1 - \beta)(1 + \beta + \cdots + \beta^{n - 1}) = 1 - \beta^n",
)
SCALING = _why(
    "A steady gradient over its own size is ±1, so steep and flat weights move alike. ε guards against 0."
)
L1 = _why(
    "The penalty λ₁|w| has the same slope however small w is. It would carry a small weight past 0 and "
    "back, so the weight is stopped there.",
    r"\frac{d}{dw} \, \lambda_1 |w| = \lambda_1 \, \mathrm{sign}(w)",
)
CLASSIC_RULE = _why(
    "With one unit and one row, the gradient is the miss times the input. The minus sign turns it round.",
    r"\Delta w = -\eta \, <\ell|w> = -\eta \, (\hat{y} - t) \, x = \eta \, (t - \hat{y}) \, x",
)
SALIENCE = _why(
    "A cue that stands out more is learnt about faster. Cues that come together share one error, so they "
    "gain in the ratio of their saliences.",
    r"\Delta w_A / \Delta w_B = \alpha_A / \alpha_B",
)
TD_TARGET = _why(
    "A value should be all the reward still to come: the next reward, and then the next step's value. The "
    "network's own guess V′ stands in for that. It counts as a fixed number, and gets no gradient.",
    r"V = r_1 + \gamma \, r_2 + \gamma^2 r_3 + \ldots = r_1 + \gamma \, V'",
)

# Competitive units

DISTANCE = _why("This is Pythagoras's theorem. The root is left out, since it cannot change who is nearest.")
HANDICAP = _why("Without it, a unit that starts far from the data might never win, and so never learn.")
WINNER = _why(
    "Each unit stands for the rows that are nearest to it, so the nearest one learns from this row."
)
TOWARDS_THE_ROW = _why(
    "The move is a step of gradient descent on half the squared distance.",
    r"-\eta \, \frac{\partial}{\partial \! w_i} \frac{1}{2} \Sigma_j \, (x_j - w_j)^2 = \eta \, (x_i - w_i)",
)
RESPONSE = _why("The response is the row's extent along the unit's weights, times their length.")
HEBB = _why(
    "The move climbs half the squared response, so the weights turn to where the rows are largest.",
    r"\eta \, \frac{\partial}{\partial \! w_i} \frac{1}{2} y^2 = \eta \, y \, x_i",
)
OJA = _why(
    "Take Hebb's step from weights of length 1, and scale them back to 1. For a small η, that is this rule.",
    r"\frac{w_i + \eta y x_i}{\sqrt{1 + 2 \eta y^2 + \cdots}} \approx w_i + \eta \, y \, (x_i - y \, w_i)",
)
OWN_RATE = _why(
    "A rate that falls lets the units settle, where a steady one keeps them chasing the latest row. A unit "
    "that lost gets only a share of it."
)
MOVED = _why("These units learn from one row at a time, so the next row meets the new weight.")
