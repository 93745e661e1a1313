use linalg_core::{Matrix, Store, gemm, gram, par_gemm, product};

use crate::{assert_close, plain_product, random};

const SHAPES: [(usize, usize, usize); 15] = [
    (1, 1, 1),
    (0, 3, 2),
    (3, 0, 2),
    (5, 7, 1),
    (1, 300, 37),
    (2, 50, 129),
    (13, 17, 29),
    (50, 131, 2),
    (26, 300, 70),
    (70, 129, 26),
    (7, 1100, 9),
    (3, 97, 70),
    (4, 20, 64),
    (32, 49, 131),
    (400, 270, 110),
];

#[test]
fn products_match_plain_loops_in_every_layout_and_precision() {
    for (m, k, n) in SHAPES {
        let (a, b) = (random(m, k, 1), random(k, n, 2));
        let (at, bt) = (a.t().to_matrix(), b.t().to_matrix());
        let expected = plain_product(a.view(), b.view());
        for (a, b) in [
            (a.view(), b.view()),
            (at.t(), b.view()),
            (a.view(), bt.t()),
            (at.t(), bt.t()),
        ] {
            assert_close(&product(a, b).unwrap(), &expected, 1e-12);
        }
        let (a, b, bt) = (
            a.view().convert::<f32>(),
            b.view().convert::<f32>(),
            bt.view().convert::<f32>(),
        );
        for b in [b.view(), bt.t()] {
            assert_close(
                &product(a.view(), b).unwrap().view().convert(),
                &expected,
                1e-4,
            );
        }
    }
}

#[test]
fn a_product_touches_only_its_destination() {
    for (m, k, n) in SHAPES {
        let (a, b, start) = (random(m, k, 1), random(k, n, 2), random(m + 2, n + 3, 3));
        let ab = plain_product(a.view(), b.view());
        for (store, old, new) in [
            (Store::Replace, 0.0, 1.0),
            (Store::Add, 1.0, 1.0),
            (Store::Subtract, 1.0, -1.0),
        ] {
            let mut dst = start.clone();
            gemm(
                dst.view_mut().rows(1..m + 1).cols(2..n + 2),
                store,
                a.view(),
                b.view(),
            )
            .unwrap();
            let expected = Matrix::from_fn(m + 2, n + 3, |i, j| {
                let inside = (1..m + 1).contains(&i) && (2..n + 2).contains(&j);
                if inside {
                    old * start[(i, j)] + new * ab[(i - 1, j - 2)]
                } else {
                    start[(i, j)]
                }
            });
            assert_close(&dst, &expected, 1e-12);
        }
    }
}

#[test]
fn gram_matches_plain_loops() {
    for (rows, cols) in [(0, 3), (1, 1), (9, 5), (700, 53), (40, 260)] {
        let x = random(rows, cols, 4);
        assert_close(&gram(x.view()), &plain_product(x.t(), x.view()), 1e-11);
    }
}

#[test]
fn the_thread_count_does_not_change_the_bits() {
    let (a, b) = (random(700, 300, 1), random(300, 200, 2));
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| (product(a.view(), b.view()).unwrap(), gram(a.view())))
    };
    assert_eq!(on(1), on(3));
}

#[test]
fn wrong_shapes_are_errors() {
    let a = random(2, 3, 0);
    assert!(product(a.view(), a.view()).is_err());
    assert!(par_gemm(Matrix::zeros(2, 3).view_mut(), Store::Add, a.view(), a.t()).is_err());
}
