//! The permutation test, against a count of all the orders and against its own promise.

use csvd::{Analysis, Caution, CrossSvd, Matrix};
use linalg_core::Svd;

use crate::support::{direct, gaussian, streams};

/// Independent AR(1) columns.
fn red_noise(rows: usize, cols: usize, memory: f64, seed: u64) -> Matrix {
    let mut noise = gaussian(rows + 30, cols, seed);
    for i in 1..rows + 30 {
        (0..cols).for_each(|j| noise[(i, j)] += memory * noise[(i - 1, j)]);
    }
    noise.view().rows(30..rows + 30).to_matrix()
}

/// The share of 400 unrelated pairs whose first mode has p <= 0.05. Its standard error is 0.011.
fn false_alarms(rows: usize, cols: usize, memory: f64, more: impl Fn(Analysis) -> Analysis) -> f64 {
    let alarm = |&seed: &u64| {
        let [x, y] = [0, 1].map(|side| red_noise(rows, cols, memory, 2 * seed + side));
        let analysis = Analysis::new(CrossSvd::params().modes(1).seed(seed)).permutations(39);
        more(analysis).fit(&x, &y).unwrap().p_values().unwrap()[0] <= 0.05
    };
    (0..400).filter(alarm).count() as f64 / 400.0
}

#[test]
fn false_alarms_come_at_the_stated_rate() {
    for (case, rate) in [
        ("white", false_alarms(60, 4, 0.0, |a| a)),
        ("red", false_alarms(600, 3, 0.7, |a| a)),
        ("red, in blocks", false_alarms(600, 3, 0.7, |a| a.block(40))),
        (
            "seasons",
            false_alarms(48, 12, 0.0, |a| a.period(12).detrend(true)),
        ),
        ("whitened", false_alarms(60, 4, 0.0, |a| a.whiten(1.0))),
    ] {
        assert!((0.02..=0.085).contains(&rate), "{case}: {rate}");
    }
    assert!(false_alarms(600, 3, 0.7, |a| a.block(1)) > 0.4);
    // With few independent stretches the test errs on the safe side.
    assert!(false_alarms(60, 3, 0.7, |a| a) <= 0.085);
    assert!(false_alarms(300, 3, 1.0, |a| a) <= 0.085);
}

#[test]
fn chosen_blocks_find_a_slow_mode_and_leave_independent_rows_single() {
    let analysis = Analysis::new(CrossSvd::params().modes(1)).permutations(99);
    for seed in 0..10 {
        let [x, y, shared] = [0, 1, 2].map(|i| red_noise(600, 3, 0.8, 3 * seed + i));
        let [x, y] = [x, y].map(|own| Matrix::from_fn(600, 3, |i, j| own[(i, j)] + shared[(i, 0)]));
        let found = analysis.fit(&x, &y).unwrap();
        assert!(found.p_values().unwrap()[0] <= 0.05 && found.block().unwrap() > 20);
    }
    let (x, y) = streams(600, (3, 3), &[1.0], 1.0, 1);
    assert_eq!(analysis.fit(&x, &y).unwrap().block(), Some(1));
    assert!(analysis.permutations(4_000_000_000).fit(&x, &y).is_err());
}

#[test]
fn p_values_are_the_share_of_all_the_orders() {
    // Four blocks have 24 orders. The shapes take the direct way, and Lanczos with and without the product.
    for (rows, cols) in [(38, 5), (78, 90), (158, 55)] {
        let (x, y, length) = (
            gaussian(rows, cols, 1),
            gaussian(rows, cols + 3, 2),
            rows / 4 + 1,
        );
        let values = |blocks: &[usize]| {
            let order: Vec<usize> = blocks
                .iter()
                .flat_map(|b| b * length..rows.min((b + 1) * length))
                .collect();
            let matrix = direct(&x, &y.view().select_rows(&order), true, false, 1.0);
            Svd::new(matrix.view()).unwrap().values().to_vec()
        };
        let all = (0..256).map(|n| [n % 4, n / 4 % 4, n / 16 % 4, n / 64]);
        let all: Vec<_> = all
            .filter(|order| (0..4).all(|b| order.contains(&b)))
            .map(|order| values(&order))
            .collect();
        let found = Analysis::new(CrossSvd::params())
            .permutations(2000)
            .block(length)
            .fit(&x, &y)
            .unwrap();
        for (mode, (p, real)) in found
            .p_values()
            .unwrap()
            .iter()
            .zip(values(&[0, 1, 2, 3]))
            .enumerate()
        {
            let share = all.iter().filter(|values| values[mode] >= real).count() as f64 / 24.0;
            assert!(
                (p - share).abs() < 0.03,
                "{rows} rows, mode {mode}: {p} against {share}"
            );
        }
        assert!(
            found
                .cautions()
                .contains(&Caution::FewOrders { orders: 24 })
        );
    }
}

#[test]
fn a_real_mode_stands_out_with_the_same_bits_on_any_threads() {
    let (x, y) = streams(90, (200, 150), &[60.0], 1.0, 1);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            Analysis::new(CrossSvd::params())
                .permutations(199)
                .fit(&x, &y)
                .unwrap()
        })
    };
    let found = on(1);
    assert_eq!(found.p_values().unwrap()[0], 0.005);
    assert_eq!(found, on(3));
}

#[test]
fn blocks_that_are_too_short_get_a_caution() {
    let [x, y] = [1, 2].map(|seed| red_noise(2000, 3, 0.7, seed));
    let analysis = Analysis::new(CrossSvd::params()).permutations(9);
    assert_eq!(analysis.fit(&x, &y).unwrap().cautions(), []);
    let found = analysis.clone().block(1).fit(&x, &y).unwrap();
    let [
        Caution::ShortBlocks {
            suggested: block @ 20..=35,
        },
    ] = *found.cautions()
    else {
        panic!("{:?}", found.cautions())
    };
    assert_eq!(
        analysis
            .clone()
            .block(block)
            .fit(&x, &y)
            .unwrap()
            .cautions(),
        []
    );
    assert!(analysis.block(2000).fit(&x, &y).is_err());
}
