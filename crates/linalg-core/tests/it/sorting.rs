use linalg_core::{argsort, sort, sort_by};

use crate::random;

#[test]
fn every_sort_gives_the_stable_order_of_the_standard_library() {
    let odd = [
        f64::NAN,
        -f64::NAN,
        0.0,
        -0.0,
        f64::INFINITY,
        f64::NEG_INFINITY,
        5e-324,
    ];
    for len in [0, 1, 2, 9, 500] {
        // Rounding makes ties.
        let draws = random(1, len, len as u64).into_vec();
        let mut values = Vec::from_iter(draws.iter().map(|it| (20.0 * it).round() / 3.0));
        values
            .iter_mut()
            .step_by(3)
            .zip(odd)
            .for_each(|(to, it)| *to = it);
        let mut expected = Vec::from_iter(0..len);
        let mut positions = expected.clone();
        expected.sort_by(|&a, &b| values[a].total_cmp(&values[b]));

        assert_eq!(argsort(&values), expected);
        sort_by(&mut positions, |&at| values[at]);
        assert_eq!(positions, expected);
        let bits = Vec::from_iter(expected.iter().map(|&at| values[at].to_bits()));
        sort(&mut values);
        assert!(values.iter().map(|it| it.to_bits()).eq(bits));
    }
}
