//! `exp` and `sin` as branch-free polynomials, which compile to vector code inside a pulp kernel.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, PI};

use pulp::Simd;

use crate::{Number, Real};

/// What the polynomials need of `f32` and `f64`.
pub trait Elementary: Real {
    /// Magnitudes up to this can be squared and summed.
    const LIMIT: f64;
    /// `exp` of anything larger in magnitude, or its square, would leave the normal range.
    const EXP_LIMIT: f64;
    /// Taylor terms that reach full precision, for `exp` and for `sin` on their reduced ranges.
    const TERMS: (usize, usize);
    /// Adding this rounds to a whole number, which is then in the low bits.
    const ROUNDER: Self;

    /// `self * factor + term`, rounded once.
    fn fused(self, factor: Self, term: Self) -> Self;
    /// The square root.
    fn root(self) -> Self;
    /// `2^n`, given `n + ROUNDER`.
    fn power_of_two(self) -> Self;
    /// `(-1)^n self`, given `n + ROUNDER`.
    fn negate_if_odd(self, rounded: Self) -> Self;
}

macro_rules! elementary {
    ($t:ty, $limit:expr, $exp_limit:expr, $terms:expr) => {
        impl Elementary for $t {
            const LIMIT: f64 = $limit;
            const EXP_LIMIT: f64 = $exp_limit;
            const TERMS: (usize, usize) = $terms;
            const ROUNDER: Self = 1.5 / <$t>::EPSILON;

            #[inline(always)]
            fn fused(self, factor: Self, term: Self) -> Self {
                self.mul_add(factor, term)
            }

            #[inline(always)]
            fn power_of_two(self) -> Self {
                Self::from_bits(
                    (self.to_bits() << (Self::MANTISSA_DIGITS - 1))
                        .wrapping_add(Self::ONE.to_bits()),
                )
            }

            #[inline(always)]
            fn negate_if_odd(self, rounded: Self) -> Self {
                Self::from_bits(self.to_bits() ^ (rounded.to_bits() << (8 * size_of::<Self>() - 1)))
            }

            #[inline(always)]
            fn root(self) -> Self {
                self.sqrt()
            }
        }
    };
}
elementary!(f64, 1e100, 300.0, (13, 11));
elementary!(f32, 1e12, 40.0, (7, 6));

/// `1 / n!`
const TAYLOR: [f64; 22] = {
    let mut terms = [1.0; 22];
    let mut n = 1;
    while n < terms.len() {
        terms[n] = terms[n - 1] / n as f64;
        n += 1;
    }
    terms
};

/// `a b + c`. Without vector units a fused multiply-add would be a slow library call.
#[inline(always)]
fn mul_add<T: Elementary, S: Simd>(a: T, b: T, c: T) -> T {
    if S::IS_SCALAR {
        a * b + c
    } else {
        a.fused(b, c)
    }
}

#[inline(always)]
fn clamp<T: Elementary>(z: T, limit: f64) -> T {
    let limit = T::from_f64(limit);
    let z = if z < limit { z } else { limit };
    if z > -limit { z } else { -limit }
}

/// `exp(z) = 2^n exp(r)`, with `|r| <= ln(2) / 2`.
#[inline(always)]
pub fn exp<T: Elementary, S: Simd>(z: T) -> T {
    let z = clamp(z, T::EXP_LIMIT);
    let rounded = mul_add::<T, S>(z, T::from_f64(LOG2_E), T::ROUNDER);
    let r = mul_add::<T, S>(rounded - T::ROUNDER, T::from_f64(-LN_2), z);
    let mut sum = T::from_f64(TAYLOR[T::TERMS.0 - 1]);
    for n in (0..T::TERMS.0 - 1).rev() {
        sum = mul_add::<T, S>(sum, r, T::from_f64(TAYLOR[n]));
    }
    sum * rounded.power_of_two()
}

/// `sin(z) = (-1)^n sin(r)`, with `|r| <= pi / 2`. The error is that of rounding `z` itself.
#[inline(always)]
pub fn sin<T: Elementary, S: Simd>(z: T) -> T {
    let rounded = mul_add::<T, S>(z, T::from_f64(FRAC_1_PI), T::ROUNDER);
    let r = clamp(
        mul_add::<T, S>(rounded - T::ROUNDER, T::from_f64(-PI), z),
        2.0,
    );
    let mut sum = T::from_f64(TAYLOR[2 * T::TERMS.1 - 1]);
    for n in (0..T::TERMS.1 - 1).rev() {
        sum = mul_add::<T, S>(sum, -r * r, T::from_f64(TAYLOR[2 * n + 1]));
    }
    (sum * r).negate_if_odd(rounded)
}
