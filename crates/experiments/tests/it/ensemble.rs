use experiments::ensemble::{Data, Update, iterate};
use experiments::{Context, Verdict};
use linalg_core::{Cholesky, Matrix, gram, product};
use ncelm::{Fit, Penalty, Problem, Silent, Solver, Stop, Way};

use crate::curve;

const LEARNERS: usize = 5;
const NEURONS: usize = 20;
const WAYS: [Way; 3] = [Way::CrossGram, Way::KeepHidden, Way::ReadAgain];

/// Whether each of 300 digits is even.
fn data() -> Data {
    let mut data = Data::digits()
        .unwrap()
        .select(&Vec::from_iter(0..300))
        .standardised()
        .unwrap();
    data.y = Matrix::from_fn(300, 2, |i, j| data.y.row(i).iter().skip(j).step_by(2).sum());
    data
}

fn public_data() -> std::path::PathBuf {
    std::env::var_os("FERRELM_DATA")
        .expect("FERRELM_DATA names the public data")
        .into()
}

fn params() -> ncelm::NcelmParams {
    Context::default()
        .paper_params(0)
        .learners(LEARNERS)
        .neurons(NEURONS)
}

/// The largest change to the ensemble output from one more application of Eq. 10, by dense solves.
fn dense_residual(data: &Data, fit: &Fit) -> f64 {
    let ensemble = fit.model().ensemble();
    let (hidden, f) = (
        ensemble.layer().transform(&data.x).unwrap(),
        ensemble.predict(&data.x).unwrap(),
    );
    let mut change = f.clone();
    for h in (0..LEARNERS).map(|s| hidden.view().cols(s * NEURONS..(s + 1) * NEURONS)) {
        let (hh, hf, hy) = (
            gram(h),
            product(h.t(), f.view()).unwrap(),
            product(h.t(), data.y.view()).unwrap(),
        );
        for j in 0..2 {
            let a = Matrix::from_fn(NEURONS, NEURONS, |p, q| {
                hh[(p, q)] + fit.report().lambda() * hf[(p, j)] * hf[(q, j)]
            });
            let weights = Cholesky::with_ridge(a.view(), 1.0)
                .unwrap()
                .solve(hy.view().cols(j..j + 1))
                .unwrap();
            let output = product(h, weights.view()).unwrap();
            (0..300).for_each(|i| change[(i, j)] -= output[(i, 0)] / LEARNERS as f64);
        }
    }
    change
        .as_slice()
        .iter()
        .fold(0.0, |most, change| change.abs().max(most))
}

/// The first steps, while they are well above rounding.
fn steps(fit: &Fit) -> String {
    let steps = fit
        .report()
        .steps()
        .iter()
        .take(12)
        .take_while(|step| step.l2 > 1e-6);
    curve(
        "iteration, L1 and L2 norm of T(B) - B",
        (1..).zip(steps.map(|step| [step.l1, step.l2])),
    )
}

#[test]
fn each_solver_at_each_lambda() {
    let data = data();
    for solver in [Solver::Picard, Solver::Accelerated] {
        for lambda in [1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0] {
            // The ways sum in different orders, as other CPUs do, and must all give the same text.
            let fits = WAYS.map(|way| {
                params()
                    .solver(solver)
                    .lambda(lambda)
                    .way(way)
                    .fit(&data.x, &data.y)
                    .unwrap()
            });
            // Below this a solver is done in a step or two, which is no curve.
            if lambda >= 1e-2 || solver == Solver::Picard && lambda >= 1e-3 {
                assert!(steps(&fits[0]).lines().count() > 5);
                insta::assert_snapshot!(format!("{solver}_{lambda:e}"), steps(&fits[0]));
            }
            for fit in &fits {
                assert_eq!(steps(fit), steps(&fits[0]));
                if solver == Solver::Picard && fit.report().coupling() > 1.0 {
                    assert_eq!(fit.report().stop(), Stop::Cycling);
                } else {
                    assert!(
                        fit.report().converged() && dense_residual(&data, fit) < 1e-8,
                        "{solver} at {lambda}"
                    );
                }
            }
        }
    }
}

#[test]
fn contraction_and_bounds() {
    let data = data();
    let mut rows = ncelm::Block::new(&data.x, &data.y).unwrap();
    let diagnosis = Problem::new(&params(), &mut rows, &Silent)
        .unwrap()
        .diagnose(Penalty::Lambda(1e-2), 12, &Silent)
        .unwrap();
    let points = diagnosis.steps().iter().map(|s| {
        [
            s.distance,
            s.ratio,
            s.bounds.eq48,
            s.bounds.eq50,
            s.bounds.eq51,
            s.bounds.eq52,
        ]
    });
    insta::assert_snapshot!(curve(
        "step, distance, ratio, Eqs. 48, 50, 51 and 52",
        (1..).zip(points.take(8))
    ));
    let (radius, observed) = (
        diagnosis.spectral_radius().unwrap(),
        diagnosis.steps()[11].ratio.sqrt(),
    );
    assert!(
        (observed / radius - 1.0).abs() < 0.01,
        "{observed} against {radius}"
    );
}

#[test]
fn without_the_papers_table_the_embedded_one_is_named() {
    let empty = tempfile::tempdir().unwrap();
    for data in [None, Some(empty.path().into())] {
        assert_eq!(
            Data::of_paper(&Context {
                data,
                ..Context::default()
            })
            .unwrap()
            .name,
            "digits (embedded)"
        );
    }
}

#[test]
#[ignore = "needs FERRELM_DATA"]
fn the_file_as_uci_publishes_it_reads_as_the_clean_one() {
    let data = public_data();
    let clean = std::fs::read_to_string(data.join("tables/qsar-biodegradation.csv")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let published: String = clean
        .lines()
        .skip(1)
        .map(|line| line.replace(',', ";") + "\r\n")
        .collect();
    std::fs::write(folder.path().join("biodeg.csv"), published).unwrap();

    let contexts = [data, folder.path().into()].map(|data| Context {
        data: Some(data),
        ..Context::default()
    });
    let [clean, published] = contexts
        .each_ref()
        .map(|context| Data::of_paper(context).unwrap());
    assert_eq!((clean.x, clean.y), (published.x, published.y));
    let paper = experiments::all()
        .into_iter()
        .find(|experiment| experiment.name == "ncelm-paper")
        .unwrap();
    let verdicts: Vec<_> = (paper.run)(&contexts[1])
        .unwrap()
        .claims()
        .iter()
        .map(|claim| claim.verdict)
        .collect();
    assert_eq!(verdicts, [Verdict::Holds; 3]);
}

#[test]
fn only_the_outer_product_gives_the_steps_of_the_library() {
    let data = data();
    let fit = params()
        .lambda(1e-3)
        .tol(0.0)
        .max_iter(5)
        .fit(&data.x, &data.y)
        .unwrap();
    let hidden = fit.model().ensemble().layer().transform(&data.x).unwrap();
    let steps = |update| iterate(&hidden, &data.y, NEURONS, 1e-3, update).unwrap().0;
    for (step, ours) in steps(Update::Equation)
        .iter()
        .zip(fit.report().steps())
        .take(3)
    {
        assert!(
            (step / ours.l1 - 1.0).abs() < 1e-6,
            "{step} against {}",
            ours.l1
        );
    }
    assert!(steps(Update::Notebook)[0] > 10.0 * steps(Update::Equation)[0]);
}

#[test]
#[ignore = "needs FERRELM_DATA"]
fn the_papers_figure_is_that_of_the_notebooks_slip() {
    let experiment = experiments::all()
        .into_iter()
        .find(|e| e.name == "ncelm-notebook")
        .unwrap();
    let findings = (experiment.run)(&Context {
        data: Some(public_data()),
        ..Context::default()
    })
    .unwrap();
    let verdicts: Vec<_> = findings
        .claims()
        .iter()
        .map(|claim| claim.verdict)
        .collect();
    assert_eq!(verdicts, [Verdict::Fails, Verdict::Holds]);
}
