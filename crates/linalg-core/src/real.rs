use crate::kernels::Product;
use crate::{MatrixView, MatrixViewMut, Number, Store};

/// An element type of a matrix: `f64` or `f32`. The trait is sealed.
pub trait Real: Number + bytemuck::Pod + sealed::Kernels {}

pub(crate) mod sealed {
    use super::{MatrixView, MatrixViewMut, Store};

    /// Entry points that are not generic, so that the kernels compile once, in this crate.
    pub trait Kernels: Sized {
        fn gemm(
            dst: MatrixViewMut<'_, Self>,
            store: Store,
            a: MatrixView<'_, Self>,
            b: MatrixView<'_, Self>,
        );
        /// `dst += a b`; if `lower`, at least on and below the diagonal.
        fn add_into(
            dst: MatrixViewMut<'_>,
            a: MatrixView<'_, Self>,
            b: MatrixView<'_, Self>,
            lower: bool,
        );
    }
}

macro_rules! real {
    ($t:ty) => {
        impl Real for $t {}

        impl sealed::Kernels for $t {
            fn gemm(
                dst: MatrixViewMut<'_, Self>,
                store: Store,
                a: MatrixView<'_, Self>,
                b: MatrixView<'_, Self>,
            ) {
                Product {
                    dst,
                    store,
                    a,
                    b,
                    lower: false,
                }
                .run();
            }

            fn add_into(
                dst: MatrixViewMut<'_>,
                a: MatrixView<'_, Self>,
                b: MatrixView<'_, Self>,
                lower: bool,
            ) {
                Product {
                    dst,
                    store: Store::Add,
                    a,
                    b,
                    lower,
                }
                .run();
            }
        }
    };
}
real!(f64);
real!(f32);
