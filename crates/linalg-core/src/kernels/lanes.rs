use std::cell::Cell;
use std::thread::LocalKey;

use bytemuck::Pod;
use pulp::Simd;

use crate::Number;

/// The vector operations of the kernels, for either element type.
pub(crate) trait Lanes: Number + Pod {
    type Vector<S: Simd>: Pod;

    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    fn mul_add<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;
    fn sum<S: Simd>(simd: S, a: Self::Vector<S>) -> Self;
    /// This thread's packing buffer, which is kept so that a product allocates nothing.
    fn buffer() -> &'static LocalKey<Cell<Vec<Self>>>;

    #[inline(always)]
    fn width<S: Simd>() -> usize {
        size_of::<Self::Vector<S>>() / size_of::<Self>()
    }
}

macro_rules! lanes {
    ($t:ty, $vector:ident, $splat:ident, $mul_add:ident, $sum:ident) => {
        impl Lanes for $t {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn mul_add<S: Simd>(simd: S, a: S::$vector, b: S::$vector, c: S::$vector) -> S::$vector {
                simd.$mul_add(a, b, c)
            }

            #[inline(always)]
            fn sum<S: Simd>(simd: S, a: S::$vector) -> Self {
                simd.$sum(a)
            }

            fn buffer() -> &'static LocalKey<Cell<Vec<Self>>> {
                thread_local!(static BUFFER: Cell<Vec<$t>> = const { Cell::new(Vec::new()) });
                &BUFFER
            }
        }
    };
}
lanes!(f64, f64s, splat_f64s, mul_add_e_f64s, reduce_sum_f64s);
lanes!(f32, f32s, splat_f32s, mul_add_e_f32s, reduce_sum_f32s);
