use ncelm::{Block, HiddenLayer, Matrix, Ncelm, Penalty, Precision, Problem, Silent, Way};

use crate::{data, distance, layers, params};

const WAYS: [Way; 3] = [Way::KeepHidden, Way::CrossGram, Way::ReadAgain];

#[test]
fn every_way_and_precision_agrees_with_repeated_rows() {
    let (x, y) = data(700);
    let weights: Vec<f64> = (0..700).map(|i| f64::from(i % 3)).collect();
    let repeated: Vec<usize> = (0..700).flat_map(|i| vec![i; i % 3]).collect();
    for intercept in [false, true] {
        let params = params().intercept(intercept).coupling(10.0);
        let expected = params
            .fit(
                x.view().select_rows(&repeated),
                y.view().select_rows(&repeated),
            )
            .unwrap();
        for way in WAYS {
            for (precision, tolerance) in [(Precision::F64, 1e-7), (Precision::Mixed, 1e-3)] {
                let mut rows = Block::new(&x, &y).unwrap().weighted(&weights).unwrap();
                let fit = params
                    .clone()
                    .way(way)
                    .precision(precision)
                    .fit_source(&mut rows, &Silent)
                    .unwrap();
                assert!(fit.report().converged(), "{way} {precision}");
                assert_eq!(
                    (fit.report().way(), fit.report().precision()),
                    (way, precision)
                );
                let gap = distance(
                    &fit.model().predict(&x).unwrap(),
                    &expected.model().predict(&x).unwrap(),
                );
                assert!(gap < tolerance, "{way} {precision}: {gap}");
            }
        }
    }
}

#[test]
fn a_small_ridge_goes_to_f64() {
    let (x, y) = data(300);
    for way in WAYS {
        let fit = params()
            .c(1e8)
            .way(way)
            .precision(Precision::Mixed)
            .max_iter(2)
            .fit(&x, &y)
            .unwrap();
        assert_eq!(fit.report().precision(), Precision::F64);
    }
}

#[test]
fn the_way_follows_the_shapes_and_the_budget() {
    let way = |rows, learners, memory| {
        let (x, y) = data(rows);
        Ncelm::params()
            .learners(learners)
            .neurons(20)
            .memory(memory)
            .fit(&x, &y)
            .unwrap()
            .report()
            .way()
    };
    assert_eq!(way(100, 40, usize::MAX), Way::KeepHidden);
    assert_eq!(way(3000, 3, usize::MAX), Way::CrossGram);
    assert_eq!(way(100, 40, 1000), Way::ReadAgain);
}

#[test]
fn shards_give_the_same_model() {
    let (x, y) = data(500);
    let params = params().intercept(true);
    let expected = params.fit(&x, &y).unwrap().model().predict(&x).unwrap();
    let shards: Vec<_> = Block::new(&x, &y).unwrap().chunks(170).collect();
    let summed = |layer: &HiddenLayer| {
        let mut total = layer.statistics(3).unwrap();
        for &shard in &shards {
            let mut part = layer.statistics(3).unwrap();
            part.update(shard).unwrap();
            total.merge(&part).unwrap();
        }
        total
    };
    let joined = HiddenLayer::join(&layers()).unwrap();
    let remote = Problem::from_shards(
        &params,
        layers().iter().map(summed).collect(),
        |centre, weights| {
            let mut sum = Matrix::zeros(weights.n_rows(), weights.n_cols());
            for &shard in &shards {
                linalg_core::axpy(
                    1.0,
                    joined
                        .scatter(shard, centre, weights, Precision::F64)?
                        .as_slice(),
                    sum.as_mut_slice(),
                );
            }
            Ok(sum)
        },
    );
    for problem in [remote, Problem::from_statistics(&params, &summed(&joined))] {
        let fit = problem
            .unwrap()
            .solve(Penalty::Coupling(3.0), &Silent)
            .unwrap();
        assert!(distance(&fit.model().predict(&x).unwrap(), &expected) < 1e-8);
    }
}

#[test]
fn the_thread_count_does_not_change_the_bits() {
    let (x, y) = data(2500);
    for way in WAYS {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| params().way(way).fit(&x, &y).unwrap().into_parts())
        };
        assert_eq!(on(1), on(3));
    }
}
