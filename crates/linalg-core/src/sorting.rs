//! Sorting in the order of `f64::total_cmp`. It compares integers, which is faster, and is compiled once.

/// Maps the bits of a float to an integer in the same order, and back.
fn flip(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// Sorts numbers, least first.
pub fn sort(values: &mut [f64]) {
    let keys: &mut [i64] = bytemuck::cast_slice_mut(values);
    keys.iter_mut().for_each(|key| *key = flip(*key));
    keys.sort_unstable();
    keys.iter_mut().for_each(|key| *key = flip(*key));
}

/// The positions of `keys`, from that of the least. Equal ones stay in their order.
pub fn argsort(keys: &[f64]) -> Vec<usize> {
    let with_position = |(key, at): (&f64, i128)| i128::from(flip(key.to_bits() as i64)) << 64 | at;
    let mut keyed = Vec::from_iter(keys.iter().zip(0..).map(with_position));
    keyed.sort_unstable();
    keyed.iter().map(|&both| both as usize).collect()
}

/// Sorts `items` by a number, least first. Equal ones stay in their order.
pub fn sort_by<T>(items: &mut [T], key: impl FnMut(&T) -> f64) {
    let mut order = argsort(&Vec::from_iter(items.iter().map(key)));
    for start in 0..items.len() {
        // Each cycle of the permutation is followed once, and leaves its positions pointing at themselves.
        let mut at = start;
        while order[at] != start {
            items.swap(at, order[at]);
            at = std::mem::replace(&mut order[at], at);
        }
        order[at] = at;
    }
}
