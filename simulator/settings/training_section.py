"""The `[training]` section of an experiment."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool

from simulator.base.schema import (
    Auto,
    Count,
    Index,
    Number,
    Section,
    Share,
    Size,
    setting,
)
from simulator.settings.schedule import (
    Schedule,
    schedule_epochs_setting,
    schedule_factor_setting,
    schedule_setting,
)

Loss = Literal["cross_entropy", "squared_error", "half_squared_error", "perceptron", "hinge"]
Optimizer = Literal["sgd", "momentum", "rmsprop", "adam", "adamw"]
OUTPUTS_OF_LOSS = {  # the first is the usual one
    "cross_entropy": ("sigmoid", "softmax"),
    "squared_error": ("linear", "sigmoid", "tanh"),
    "half_squared_error": ("linear", "sigmoid", "tanh"),
    "perceptron": ("step", "sign"),
    "hinge": ("linear", "sign"),
}


class TrainingSettings(Section):
    """The `[training]` section: the loss, the optimizer and when to stop."""

    optimizer: Auto | Optimizer = setting(
        "auto",
        "Optimizer",
        "How a gradient becomes a change. Auto: SGD, or Adam for sequences and most pictures.",
        live=True,
    )
    learning_rate: Auto | Size = setting(
        "auto",
        "Learning rate",
        "η, the size of a step. Auto: for SGD, one over the curvature of a batch's loss, estimated from the "
        "training rows and the network's shape; for Adam 0.01, or less for a large network or a small batch.",
        live=True,
    )
    schedule: Schedule = schedule_setting()
    schedule_epochs: Auto | Annotated[Count, Field(le=10**12)] = schedule_epochs_setting()
    schedule_factor: Annotated[Number, Field(gt=0, le=1)] = schedule_factor_setting()
    saliences: tuple[Annotated[Size, Field(le=1)], ...] = setting(
        (),
        "Saliences",
        "α for each cue of a conditioning schedule, in alphabetical order: its weights learn at η·α. A cue "
        "that is given none has 1.",
        live=True,
    )
    discount: Annotated[Size, Field(le=1)] = setting(
        1.0,
        "Discount",
        "γ in TD(0)'s target, r + γ·V(next): what a reward is worth one step earlier.",
        live=True,
    )
    batch_size: Literal["auto", "full"] | Count = setting(
        "auto",
        "Batch size",
        "The rows taken in one update. Auto: full up to 2,000 training rows, and 128 above; 32 for "
        "sequences and most pictures.",
        live=True,
    )
    weight_decay: Size = setting(
        0.0, "Weight decay", "λ: adds λ·p to each parameter's gradient. AdamW shrinks p directly.", live=True
    )
    decay_biases: StrictBool = setting(
        True,
        "Decay biases",
        "Whether weight decay shrinks the biases too, and batch norm's γ and β.",
        live=True,
    )
    learn_biases: StrictBool = setting(
        True, "Biases learn", "When this is off, the biases keep the values that they have.", live=True
    )
    epochs: Auto | Index = setting(
        "auto",
        "Epochs",
        "Training pauses after this many passes over the rows. Auto: 1,000; fewer for large data, and "
        "5,000 for the encoder.",
        live=True,
    )
    loss: Auto | Loss = setting(
        "auto",
        "Loss",
        "What training minimizes. Auto: cross-entropy for classes, the perceptron loss with a step or a sign "
        "output, and squared error for numbers, a linear or a tanh output, or more than two sigmoid classes.",
    )
    reduction: Literal["mean", "row_mean", "sum"] = setting(
        "mean",
        "Mean or sum",
        "How the losses of a batch's rows and outputs are joined: the mean over both, the mean over the rows "
        "of each row's sum, or the sum over both. Softmax and the perceptron loss always sum the outputs.",
    )
    momentum: Auto | Share = setting(
        "auto",
        "Momentum",
        "μ, the share of its velocity that a step keeps. Auto: 0.9 for momentum and Nesterov, else 0.",
        live=True,
    )
    nesterov: StrictBool = setting(
        False, "Nesterov", "With SGD or momentum, look ahead: step along g + μ·v, in place of v.", live=True
    )
    clip: Literal["none"] | Annotated[Number, Field(gt=0)] = setting(
        "none", "Clip gradient", "Shorten the whole gradient to this norm whenever it is longer.", live=True
    )
    beta1: Share = setting(0.9, "β₁", "How slowly Adam's mean of the gradient forgets.", live=True)
    beta2: Auto | Share = setting(
        "auto",
        "β₂",
        "How slowly the mean of the squared gradient forgets. Auto: 0.999, or 0.99 for RMSprop.",
        live=True,
    )
    epsilon: Annotated[Number, Field(gt=0)] = setting(
        1e-8, "ε", "Keeps Adam and RMSprop from dividing by zero.", live=True
    )
    l1: Size = setting(
        0.0, "L1", "Pulls every weight towards zero by a constant amount, and stops it there.", live=True
    )
    input_noise: Annotated[Size, Field(le=100)] = setting(
        0.0,
        "Input noise",
        "Augmentation: the deviation of fresh noise added to each batch's inputs.",
        live=True,
    )
    shift: Annotated[Index, Field(le=32)] = setting(
        0,
        "Shift pictures",
        "Augmentation: move each picture of a batch by up to this many pixels each way, repeating its edge.",
        live=True,
    )
    flip: Literal["none", "horizontal", "vertical", "both"] = setting(
        "none", "Flip pictures", "Augmentation: mirror each picture of a batch, half of the time.", live=True
    )
    shuffle: Auto | StrictBool = setting(
        "auto", "Shuffle", "Take the rows in a new order each epoch. Auto: on, except for trials.", live=True
    )
    precision: Literal["float64", "float32"] = setting(
        "float64",
        "Precision",
        "The numbers that the network trains in: about 16 digits, or 7. A large network is up to twice as "
        "quick in float32, whose first use compiles for a few seconds. Scores, predictions and the gradient "
        "check are always computed in float64.",
    )
    early_stopping: StrictBool = setting(
        False,
        "Early stopping",
        "Stop when the validation loss no longer falls, and restore the best weights.",
    )
    patience: Count = setting(50, "Patience", "The epochs to wait for a new best validation loss.", live=True)
    min_gain: Size = setting(0.0, "Minimum gain", "The least fall that counts as a new best.", live=True)
