"""Names for the types that cross to the native module."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._native import Frame

Floats: TypeAlias = NDArray[np.float64]
Positions: TypeAlias = NDArray[np.intp]
Path: TypeAlias = str | os.PathLike[str]
RandomState: TypeAlias = int | np.random.RandomState | None
#: Columns of X, each by its name or its position from 0.
Columns: TypeAlias = Sequence[str | int] | None

#: NaN is missing.
Numbers: TypeAlias = tuple[Literal["numbers", "booleans", "durations"], Floats]
#: Each row's position among the texts (-1 if it is missing), and the texts.
Texts: TypeAlias = tuple[Literal["texts", "strings", "categories", "ordered"], Positions, list[str]]
#: The number of columns, and the three arrays of the CSR form.
Sparse: TypeAlias = tuple[int, NDArray[np.uintp], NDArray[np.uint32], Floats]
Values: TypeAlias = Numbers | Texts | Sparse

#: Finite inputs and their targets, which are read in place; or a frame that has both.
Cells: TypeAlias = "tuple[Floats, Floats] | Frame"
#: The cells, and the weights, groups and times that are not among them.
Rows: TypeAlias = tuple[Cells, Floats | None, Texts | None, Floats | None]
