//! The options of the analysis, as the command line passes them on. `csvd` tests their maths.

use ferrelm::csvd::{Analysis, CrossSvd, Matrix, Rotation};
use serde_json::json;

use crate::support::{Folder, largest_difference};
use crate::svd::{assert_close, streams, values};

fn sides(table: &str) -> [Matrix; 2] {
    let cells = table.lines().skip(1).flat_map(|line| line.split(','));
    let cells: Vec<f64> = cells.map(|cell| cell.parse().unwrap()).collect();
    let all = Matrix::from_vec(cells, table.lines().count() - 1, 5).unwrap();
    [0..3, 3..5].map(|cols| all.view().cols(cols).to_matrix())
}

fn lists(matrix: &Matrix) -> Vec<Vec<f64>> {
    matrix.iter_rows().map(Vec::from).collect()
}

#[test]
fn every_option_reaches_the_library() {
    let table = streams(0..120);
    let folder = Folder::new()
        .with("t", &table)
        .with("w", "column,weight\nc,0.5\na,2\nb,1\nq,3\n");
    let run = folder.ok(
        "svd t --x a,b,c --standardize --seed 4 --detrend --period 6 --x-weights w --y-weights w --whiten 0.3 --pca 2 \
         --rotate varimax --lag -2 --lags -1..2 --permutations 49 --block 12 --patterns --json -o m --plot p.svg",
    );
    let [x, y] = sides(&table);
    let analysis = Analysis::new(CrossSvd::params().standardize(true).seed(4))
        .detrend(true)
        .period(6);
    let analysis = analysis
        .x_weights([2.0, 1.0, 0.5])
        .y_weights([1.0, 3.0])
        .whiten(0.3)
        .pca(2);
    let analysis = analysis
        .rotate(Rotation::Varimax)
        .lag(-2)
        .lags(-1..=2)
        .permutations(49)
        .block(12);
    let (found, report) = (analysis.fit(&x, &y).unwrap(), run.json());
    assert_eq!(report["singular_values"], json!(found.values()));
    assert_eq!(report["p_values"], json!(found.p_values()));
    assert_eq!(
        report["score_correlations"],
        json!(found.score_correlations())
    );
    assert_eq!(
        report["lags"][3],
        json!({ "lag": 2, "singular_values": found.lags().unwrap()[3].1 })
    );
    for (key, pattern) in [
        ("x_homogeneous", found.x_homogeneous()),
        ("x_heterogeneous", found.x_heterogeneous()),
        ("y_homogeneous", found.y_homogeneous()),
        ("y_heterogeneous", found.y_heterogeneous()),
    ] {
        assert_eq!(report[key], json!(lists(&pattern.unwrap().t().to_matrix())));
        assert_eq!(folder.json("inspect m")[key], report[key]);
    }
    assert!(run.err.contains("no weight is given for the column \"p\""));
    assert!(
        folder.text("p.svg").contains("heterogeneous")
            && folder.text("p.svg").contains("Mode 2: scores")
    );

    folder.write("late", streams(100..120));
    let predicted = lists(&found.predict(&x, 0).unwrap());
    assert!(largest_difference(&folder.ok("predict m t").numbers(), &predicted) < 1e-12);
    assert!(
        largest_difference(
            &folder.ok("predict m late --start 100").numbers(),
            &predicted[100..]
        ) < 1e-12
    );
    assert!(folder.ok("transform m late").err.contains("--start"));
    folder.fails("svd late --resume m", 1, &["detrend", "all the rows"]);
}

#[test]
fn what_works_in_one_pass_resumes_and_the_rest_says_so() {
    let folder = Folder::new()
        .with("all", streams(0..300))
        .with("early", streams(0..100))
        .with("late", streams(100..300));
    let options = "--x 1-3 --whiten 0.5 --rotate varimax --patterns";
    let whole = folder.json(&format!("svd all {options}"));
    let piped = folder.pipe(
        &format!("svd - {options} --every 50 -o m"),
        &folder.read("early"),
    );
    assert_eq!((piped.out.lines().count(), &*piped.err), (2, ""));
    let resumed = folder.json("svd late --resume m");
    assert_close(&values(&resumed), &values(&whole), 1e-10);
    let pattern = |report: &serde_json::Value| {
        serde_json::from_value::<Vec<Vec<f64>>>(report["y_heterogeneous"].clone()).unwrap()
    };
    assert!(largest_difference(&pattern(&resumed), &pattern(&whole)) < 1e-10);
    folder.fails("svd late --resume m --whiten 1", 2, &["other settings"]);
    folder.fails("svd late --resume m --permutations 9", 2, &["all the rows"]);

    for option in [
        "--permutations 9",
        "--detrend",
        "--period 4",
        "--lags 0..2",
        "--patterns --method track",
    ] {
        let name = option.split(' ').next().unwrap();
        folder.fails(
            &format!("svd all --x 1-3 {option} --every 10"),
            2,
            &[name, "one pass"],
        );
        let piped = folder.pipe(
            &format!("svd - --x 1-3 {option} --json"),
            &folder.read("all"),
        );
        assert!(
            piped
                .err
                .contains(&format!("{name} cannot work in one pass"))
        );
        assert_eq!(
            values(&piped.json()),
            values(&folder.json(&format!("svd all --x 1-3 {option}")))
        );
    }
}

#[test]
fn an_empty_column_keeps_its_place_and_a_fill_value_is_refused() {
    let rows = streams(0..40)
        .lines()
        .skip(1)
        .map(|line| format!("NA,{line}\n"))
        .collect::<String>();
    let folder = Folder::new()
        .with("plain", streams(0..40))
        .with("t", format!("land,a,b,c,p,q\n{rows}"))
        .with("woken", format!("land,a,b,c,p,q\n{rows}1,2,3,4,5,6\n"))
        .with(
            "filled",
            format!("land,a,b,c,p,q\n{rows}NA,10,-999,0,0,0\n"),
        );
    for options in ["", "--missing drop", "--detrend", "--lag 2 --method track"] {
        let run = folder.ok(&format!("svd t --y p,q {options} --json -o m"));
        assert_close(
            &values(&run.json()),
            &values(&folder.json(&format!("svd plain --y p,q {options}"))),
            1e-12,
        );
        assert_eq!(
            (&run.json()["left"][0][0], &run.json()["left_out"]["x"]),
            (&json!(0.0), &json!(["land"]))
        );
        assert!(run.err.contains("\"land\""));
        assert_eq!(folder.ok("transform m t").numbers().len(), 40);
    }
    folder.ok("svd t --resume m");
    folder.fails(
        "svd woken --resume m",
        1,
        &["line 42, column \"land\"", "left its column out"],
    );
    folder.fails(
        "svd woken --y p,q",
        1,
        &["line 2, column \"land\"", "--missing drop"],
    );
    assert_eq!(
        folder.json("svd woken --y p,q --missing drop")["dropped"],
        40
    );
    folder.fails("svd filled --y p,q", 1, &["-999", "column \"b\"", "--na"]);
    assert_eq!(
        folder.json("svd filled --y p,q --keep-fill-values")["rows"],
        41
    );
    folder.write("one", "a,b,c,p,q\n10,-999,0,0,0\n");
    folder.ok("svd plain --y p,q -o m");
    folder.fails("svd one --resume m", 1, &["fill value"]);
    folder.ok("svd one --resume m --keep-fill-values");
    assert_eq!(
        folder.json("svd filled --y p,q --na -999,NA --missing drop")["rows"],
        40
    );
}

#[test]
fn keys_place_the_rows_in_the_trend() {
    let row = |t: usize| format!("{t:03},{}\n", (t * t % 7 + 3 * t));
    let table = |name, rows: &[usize]| {
        format!(
            "id,{name}\n{}",
            rows.iter().copied().map(row).collect::<String>()
        )
    };
    let folder = Folder::new()
        .with("x", table("a", &[4, 0, 2, 5, 1, 3]))
        .with("y", table("b", &[0, 1, 2, 3, 4, 5]))
        .with("some", table("a", &[2, 9]));
    folder.ok("svd x y --key id --detrend -o m");
    let (all, some) = (
        folder.ok("transform m y --side y --keep id").numbers(),
        folder.ok("transform m some --keep id"),
    );
    let lines: Vec<&str> = some.out.lines().collect();
    assert_eq!(
        (lines[0], &lines[1][..4], lines[2]),
        ("id,mode_1", "002,", "009,")
    );
    assert_close(&[lines[1][4..].parse().unwrap()], &all[2][1..], 1e-12);
    assert!(some.err.contains("--start"));
}

#[test]
fn names_on_a_grid_are_drawn_as_a_map() {
    let names = (0..20)
        .map(|j| format!("sst_{}_{}", j / 5 * 5 - 7, j % 5 * 10))
        .collect::<Vec<_>>();
    let row = |t: i32| {
        (0..21)
            .map(|j| f64::from(t * t + j * t).sin().to_string())
            .collect::<Vec<_>>()
            .join(",")
            + "\n"
    };
    let folder = Folder::new().with(
        "t",
        format!(
            "{},<y>\n{}",
            names.join(","),
            (0..30).map(row).collect::<String>()
        ),
    );
    folder.ok("svd t --y <y> --plot p.svg");
    let svg = folder.text("p.svg");
    assert!(svg.contains("(orange)") && svg.contains("\n-7\n") && svg.contains("&lt;y&gt;"));
}

#[test]
fn bad_options_say_what_is_wrong() {
    let folder = Folder::new()
        .with("t", streams(0..20))
        .with("unknown", "column,weight\na,1\nzz,2\n")
        .with("twice", "column,weight\na,1\na,2\n")
        .with("negative", "column,weight\na,-1\n")
        .with("f.nc", b"CDF\x01\0\0\0\x32\0\0\0\x0a");
    for (options, status, part) in [
        ("--whiten 1.5", 2, "from 0 to 1"),
        ("--whiten 1 --method track", 2, "exact method"),
        ("--block 4", 2, "permutations"),
        ("--permutations 9 --block 20", 1, "two blocks"),
        ("--permutations 4000000000", 2, "at most 10,000,000"),
        ("--detrend --forget 0.9", 2, "forgetting"),
        ("--period 20", 1, "more rows than the period"),
        ("--lags 3..1", 2, "-6..6"),
        ("--lags 0..19", 1, "two pairs"),
        ("--x-weights unknown", 1, "line 3"),
        ("--x-weights twice", 1, "already"),
        ("--x-weights negative", 1, "not negative"),
    ] {
        folder.fails(&format!("svd t --x a,b,c {options}"), status, &[part]);
    }
    folder.fails("svd f.nc t", 1, &["NetCDF", "xarray"]);
}
