use super::{AsMatrix, CowMatrix};
use crate::{Matrix, MatrixView, Real, Result};

macro_rules! arrays_of {
    ($ndarray:ident) => {
        const _: () = {
            use $ndarray::{Array2, ArrayBase, ArrayView2, Axis, Data, Ix1, Ix2};

            fn read<T: Real>(array: ArrayView2<'_, T>) -> Result<CowMatrix<'_>> {
                let (rows, cols) = array.dim();
                Ok(if let Some(numbers) = array.to_slice() {
                    MatrixView::from_row_major(numbers, rows, cols)?.into()
                } else if let Some(numbers) = array.reversed_axes().to_slice() {
                    MatrixView::from_col_major(numbers, rows, cols)?.into()
                } else {
                    CowMatrix::copied(rows, cols, |i, j| array[(i, j)])
                })
            }

            impl<T: Real, S: Data<Elem = T>> AsMatrix for ArrayBase<S, Ix2> {
                fn as_matrix(&self) -> Result<CowMatrix<'_>> {
                    read(self.view())
                }
            }

            impl<T: Real, S: Data<Elem = T>> AsMatrix for ArrayBase<S, Ix1> {
                fn as_matrix(&self) -> Result<CowMatrix<'_>> {
                    read(self.view().insert_axis(Axis(1)))
                }
            }

            impl<T: Real> From<Matrix<T>> for Array2<T> {
                fn from(matrix: Matrix<T>) -> Self {
                    Self::from_shape_vec((matrix.n_rows(), matrix.n_cols()), matrix.into_vec())
                        .expect("a matrix has as many numbers as its shape")
                }
            }
        };
    };
}

#[cfg(feature = "ndarray")]
arrays_of!(ndarray);
#[cfg(feature = "linfa")]
arrays_of!(linfa_ndarray);
