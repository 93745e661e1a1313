"""Names for the types that cross to the native module."""

import os
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Path: TypeAlias = str | os.PathLike[str]
RandomState: TypeAlias = int | np.random.RandomState | None
#: Each row's position among the texts (-1 if missing), the texts, and whether they are categories.
Texts: TypeAlias = tuple[NDArray[np.intp], list[str], bool]
Cells: TypeAlias = Floats | list[tuple[str, Floats | Texts]]
#: Numbers, or each row's class and the number of classes.
Targets: TypeAlias = Floats | tuple[NDArray[np.uintp], int]
#: Encoded inputs, targets and weights.
Rows: TypeAlias = tuple[Floats, Targets, Floats | None]
