use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::kernels::Product;
use crate::{MatrixView, MatrixViewMut, Store};

/// An element type of a matrix: `f64` or `f32`. The trait is sealed.
pub trait Real:
    sealed::Kernels
    + Copy
    + Debug
    + Default
    + PartialOrd
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + 'static
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;
    /// The same value as an `f64`.
    fn to_f64(self) -> f64;
}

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
        impl Real for $t {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $t
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                f64::from(self)
            }
        }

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
