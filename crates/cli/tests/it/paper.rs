//! The paper's setting, from the command line, against direct solves.

use ferrelm::{
    Matrix,
    linalg_core::{Cholesky, gram, product},
};
use serde_json::Value;

use crate::support::{Folder, class, largest_difference, number, public_data, table};

fn qsar() -> Folder {
    let path = public_data("tables").join("qsar-biodegradation.csv");
    Folder::new().with("t.csv", std::fs::read(path).unwrap())
}

fn matrix(rows: &[Vec<f64>]) -> Matrix {
    Matrix::from_fn(rows.len(), rows[0].len(), |i, j| rows[i][j])
}

/// How far the model's scores F are from one dense solve of Eq. 10 at that F, with C = 1:
/// `B_sj = (I + H'H + lambda H'F_j F_j'H)^-1 H'Y_j`, and `F = mean_s H_s B_s`.
fn distance_from_equation_10(folder: &Folder, lambda: f64) -> f64 {
    let hidden = matrix(&folder.ok("transform m t.csv").numbers());
    let scores = folder.ok("predict m t.csv --scores");
    let (f, text) = (matrix(&scores.numbers()), folder.text("t.csv"));
    let labels: Vec<_> = text
        .lines()
        .skip(1)
        .map(|line| line.rsplit(',').next().unwrap())
        .collect();
    let classes: Vec<_> = scores.out.lines().next().unwrap().split(',').collect();
    let mut again = vec![vec![0.0; classes.len()]; labels.len()];
    assert_eq!(hidden.n_cols(), 25 * 50);
    for h in (0..25).map(|s| hidden.view().cols(50 * s..50 * (s + 1))) {
        let hh = gram(h);
        for (j, class) in classes.iter().enumerate() {
            let y = Matrix::from_fn(labels.len(), 1, |i, _| f64::from(labels[i] == *class));
            let g = product(h.t(), f.view().cols(j..j + 1)).unwrap();
            let a = Matrix::from_fn(50, 50, |p, q| hh[(p, q)] + lambda * g[(p, 0)] * g[(q, 0)]);
            let b = Cholesky::with_ridge(a.view(), 1.0)
                .unwrap()
                .solve(product(h.t(), y.view()).unwrap().view())
                .unwrap();
            for (row, output) in again
                .iter_mut()
                .zip(product(h, b.view()).unwrap().as_slice())
            {
                row[j] += output / 25.0;
            }
        }
    }
    largest_difference(&again, &scores.numbers())
}

fn converges_to_the_fixed_point(folder: &Folder, exponents: impl Iterator<Item = i32>) {
    for lambda in exponents.map(|exponent| 10_f64.powi(exponent)) {
        let report = folder.json(&format!(
            "fit t.csv --preset paper --lambda {lambda} --tol 1e-9 -o m"
        ));
        let (maps, distance) = (
            number(&report["iterations"]),
            distance_from_equation_10(folder, lambda),
        );
        eprintln!("lambda {lambda:e}: {maps} maps, {distance:.1e} from the direct solve");
        assert!(report["converged"] == true && maps <= 200.0 && distance < 1e-6);
    }
}

#[test]
fn the_scores_solve_equation_10() {
    converges_to_the_fixed_point(
        &Folder::new().with("t.csv", table(0..120, class)),
        [-4, 0].into_iter(),
    );
}

#[test]
#[ignore = "needs FERRELM_DATA"]
fn every_lambda_converges_on_qsar() {
    converges_to_the_fixed_point(&qsar(), -6..=2);
}

fn steps(report: &Value) -> Vec<f64> {
    report["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(number)
        .collect()
}

#[test]
#[ignore = "needs FERRELM_DATA"]
fn picard_contracts_at_the_papers_lambdas_and_cycles_at_a_tenth() {
    let folder = qsar();
    // The first two steps of an independent NumPy prototype, which drew other weights.
    for (lambda, expected) in [
        (1e-6, [8e-2, 7e-5]),
        (1e-5, [8e-1, 7e-3]),
        (1e-4, [7.5, 0.59]),
    ] {
        let steps = steps(&folder.json(&format!(
            "fit t.csv --preset paper --solver picard --lambda {lambda} --tol 0 --max-iter 3"
        )));
        eprintln!("lambda {lambda:e}: {steps:?}");
        assert_eq!(steps.len(), 3);
        assert!(
            steps
                .iter()
                .zip(expected)
                .all(|(step, expected)| (0.5..2.0).contains(&(step / expected)))
        );
        assert!((0.5..2.0).contains(&(steps[2] * steps[0] / (steps[1] * steps[1]))));
    }
    let run = folder.fails(
        "fit t.csv --preset paper --solver picard --lambda 0.1 -o m --json",
        3,
        &["cycling", "--solver accelerated"],
    );
    assert_eq!(run.json()["converged"], false);
    folder.ok("predict m t.csv");
}

#[test]
#[ignore = "needs FERRELM_DATA"]
fn the_preset_scores_as_the_paper_does() {
    assert!(number(&qsar().json("cv t.csv --preset paper")["accuracy"]) >= 0.86);
}

#[test]
fn model_files_are_the_same_on_any_number_of_threads() {
    let folder = Folder::new().with("t.csv", table(0..1500, class));
    for options in [
        "",
        "--preset paper",
        "--model elm --neurons 300 --resumable",
    ] {
        let [one, two, three] = [1, 2, 3].map(|threads| {
            folder.ok(&format!("fit t.csv {options} --threads {threads} -o m"));
            folder.read("m")
        });
        assert!(one == two && one == three, "{options}");
    }
}

#[test]
fn the_diagnosis_foretells_what_picard_does() {
    let folder = Folder::new().with("t.csv", table(0..200, class));
    let fit = "fit t.csv --preset paper --learners 4 --neurons 12";
    for (coupling, converges) in [(0.3, true), (5.0, false)] {
        let line = format!("{fit} --coupling {coupling}");
        let diagnosis = &folder.json(&format!("{line} --diagnose"))["diagnosis"];
        assert_eq!(number(&diagnosis["spectral_radius"]) < 1.0, converges);
        assert_eq!(
            number(&diagnosis["lambda"]) < number(&diagnosis["picard_limit"]),
            converges
        );
        let picard = folder.run(&format!("{line} --solver picard --json"));
        assert_eq!(picard.status, Some(if converges { 0 } else { 3 }));
        let first_step = number(&picard.json()["steps_l2"][0]);
        assert!(
            (number(&diagnosis["steps"][0]["distance"]) / first_step.powi(2) - 1.0).abs() < 1e-9
        );
        assert!(
            folder
                .ok(&format!("{line} --diagnose"))
                .out
                .contains("Eq. 48")
        );
    }
}
