//! Real pairs of tables, against singular values from numpy.

use std::path::{Path, PathBuf};

use csvd::{CrossSvd, Matrix, Method};

use crate::support::errors;

fn pairs() -> PathBuf {
    Path::new(&std::env::var_os("FERRELM_DATA").expect("FERRELM_DATA names the public data"))
        .join("pairs")
}

fn read(folder: &Path, name: &str) -> [Matrix; 2] {
    ["x", "y"].map(|side| {
        let text = std::fs::read_to_string(folder.join(format!("{name}-{side}.csv"))).unwrap();
        let cells: Vec<f64> = text
            .lines()
            .skip(1)
            .flat_map(|line| line.split(','))
            .map(|cell| cell.parse().unwrap())
            .collect();
        let rows = text.lines().count() - 1;
        let cols = cells.len() / rows;
        Matrix::from_vec(cells, rows, cols).unwrap()
    })
}

#[test]
#[ignore = "needs FERRELM_DATA"]
fn exact_values_match_the_reference() {
    let folder = pairs();
    let table = std::fs::read_to_string(folder.join("svd-reference.tsv")).unwrap();
    for line in table.lines().skip(1) {
        let fields: Vec<&str> = line.split('\t').collect();
        let expected: Vec<f64> = fields[3].split(' ').map(|v| v.parse().unwrap()).collect();
        let [x, y] = read(&folder, fields[0]);
        let params = CrossSvd::params()
            .method(Method::Exact)
            .modes(expected.len());
        let found = params
            .standardize(fields[1] == "standardised")
            .fit(&x, &y)
            .unwrap();
        let worst = found
            .values()
            .iter()
            .zip(&expected)
            .map(|(a, b)| (a / b - 1.0).abs())
            .fold(0.0, f64::max);
        println!("{} {}: {worst:.1e}", fields[0], fields[1]);
        assert!(worst < 1e-9);
        let total = found.values()[0].powi(2) / found.squared_covariance_fractions().unwrap()[0];
        assert!((total / fields[2].parse::<f64>().unwrap() - 1.0).abs() < 1e-9);
    }
}

#[test]
#[ignore = "needs FERRELM_DATA"]
fn the_tracker_is_close_on_mfeat() {
    let folder = pairs();
    let [x, y] = read(&folder, "mfeat");
    for standardize in [false, true] {
        let params = CrossSvd::params().modes(3).standardize(standardize);
        let exact = params.method(Method::Exact).fit(&x, &y).unwrap();
        for seed in 0..3 {
            let (sine, values) = errors(
                &params.method(Method::Track).seed(seed).fit(&x, &y).unwrap(),
                &exact,
            );
            println!("mfeat, standardize {standardize}: sine {sine:.4}, values {values:.5}");
            assert!(sine < 0.05 && values < 0.02);
        }
    }
}
