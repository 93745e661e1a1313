//! Operations on slices. Each stops at the end of the shorter one.

/// Runs `work`, which must be marked `#[inline(always)]`, compiled for the widest vectors of this CPU.
///
/// Handed straight to pulp, a closure that only borrows is called through a shim that lacks them.
#[doc(hidden)]
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// The inner product.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Independent partial sums vectorise, and their fixed number gives the same bits on every CPU.
    const LANES: usize = 16;
    let n = a.len().min(b.len());
    let ((a, a_tail), (b, b_tail)) = (a[..n].as_chunks::<LANES>(), b[..n].as_chunks::<LANES>());
    crate::vectorized(
        #[inline(always)]
        || {
            let mut sums = [0.0; LANES];
            for (a, b) in a.iter().zip(b) {
                for lane in 0..LANES {
                    sums[lane] += a[lane] * b[lane];
                }
            }
            sums.iter().sum::<f64>() + a_tail.iter().zip(b_tail).map(|(a, b)| a * b).sum::<f64>()
        },
    )
}

/// The Euclidean length, without overflow or underflow in the squares.
pub fn norm(a: &[f64]) -> f64 {
    let squares = dot(a, a);
    if squares.is_normal() {
        squares.sqrt()
    } else {
        faer::ColRef::from_slice(a).norm_l2()
    }
}

/// `y += alpha x`.
pub fn axpy(alpha: f64, x: &[f64], y: &mut [f64]) {
    crate::vectorized(
        #[inline(always)]
        || y.iter_mut().zip(x).for_each(|(y, x)| *y += alpha * x),
    );
}

/// Replaces `logits` with the probabilities that they stand for.
pub fn softmax(logits: &mut [f64]) {
    let largest = logits.iter().copied().fold(f64::MIN, f64::max);
    logits.iter_mut().for_each(|z| *z = (*z - largest).exp());
    let total: f64 = logits.iter().sum();
    logits.iter_mut().for_each(|odds| *odds /= total);
}
