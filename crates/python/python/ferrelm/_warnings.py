"""The warnings that a program may want to filter, or to turn into errors."""


class DriftWarning(UserWarning):
    """The rows to predict for are unlike those of training, so the predictions may be poor."""


class PairingWarning(UserWarning):
    """The indexes of X and y, or of the weights, pair the rows otherwise than their positions."""
