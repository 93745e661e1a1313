//! Counts and amounts: exposures, deviances, and bounds that fit each row.

use crate::support::{Folder, assert_close, csv, normal, number, uniform};

fn poisson(mean: f64, mut luck: f64) -> usize {
    let mut chance = (-mean).exp();
    let is_reached = |&count: &usize| {
        luck -= chance;
        chance *= mean / (count + 1) as f64;
        luck <= 0.0
    };
    (0..100).find(is_reached).unwrap_or(100)
}

fn policies(rows: std::ops::Range<usize>) -> String {
    csv("x,years,claims", rows, |i| {
        let (x, years) = (uniform(i, 1), 0.2 + 2.0 * uniform(i, 2));
        format!(
            "{x},{years},{}",
            poisson(years * (2.0 * x - 1.0).exp(), uniform(i, 3))
        )
    })
}

fn poisson_deviance(rows: &[Vec<f64>], mean: impl Fn(&[f64]) -> f64) -> f64 {
    let term = |y: f64, mean: f64| if y > 0.0 { y * (y / mean).ln() } else { 0.0 } - y + mean;
    rows.iter()
        .map(|row| 2.0 * term(row[1], mean(row)))
        .sum::<f64>()
        / rows.len() as f64
}

#[test]
fn a_prediction_is_a_rate_times_the_exposure() {
    let folder = Folder::new()
        .with("t.csv", policies(0..1200))
        .with("new.csv", policies(1200..2000))
        .with("twice.csv", "x,years\n0.5,1\n0.5,2\n");
    let options = "--loss poisson --exposure years --effort fast";
    assert_eq!(
        folder.json(&format!("fit t.csv {options} -o m"))["features"].to_string(),
        "[\"x\"]"
    );
    let twice = folder.ok("predict m twice.csv").numbers();
    assert!((twice[1][0] / twice[0][0] - 2.0).abs() < 1e-9 && (twice[0][0] - 1.0).abs() < 0.2);

    let [training, new] = ["t", "new"].map(|name| {
        folder
            .ok(&format!("predict m {name}.csv --keep years,claims"))
            .numbers()
    });
    let total = |col: usize| training.iter().map(|row| row[col]).sum::<f64>();
    let (eval, rate) = (folder.json("eval m new.csv"), total(1) / total(0));
    assert_close(&eval["deviance"], poisson_deviance(&new, |row| row[2]));
    assert_close(
        &eval["baseline"]["deviance"],
        poisson_deviance(&new, |row| rate * row[0]),
    );
    let cv = folder.json(&format!("cv t.csv {options} --folds 2"));
    assert!(
        cv["deviance_power"] == 1.0
            && number(&cv["deviance"]) < 0.85 * number(&cv["baseline"]["deviance"])
    );

    folder.write("bad.csv", policies(0..50) + "0.5,0,1\n");
    folder.write("negative.csv", policies(0..50) + "0.5,1,-1\n");
    folder.write("bare.csv", "x\n0.5\n");
    for (line, parts) in [
        (&*format!("fit bad.csv {options}"), ["line 52", "exposure"]),
        ("predict m bad.csv", ["line 52", "exposure"]),
        ("predict m bare.csv", ["no column", "\"years\""]),
        ("fit negative.csv --loss tweedie", ["line 52", "negative"]),
        ("cv negative.csv --loss poisson", ["line 52", "negative"]),
        ("eval m negative.csv", ["line 52", "negative"]),
    ] {
        folder.fails(line, 1, &parts);
    }
}

#[test]
fn a_count_with_few_values_gets_its_mean_unless_it_is_named_as_a_class() {
    let claims = |i: usize| {
        (0..8)
            .filter(|&k| uniform(i, 10 + k) < 0.1 * uniform(i, 0))
            .count()
    };
    let table = |header, rows| csv(header, rows, |i| format!("{},{}", uniform(i, 0), claims(i)));
    let folder = Folder::new()
        .with("t.csv", table("age,claims", 0..1500))
        .with("new.csv", table("age,claims", 1500..4500))
        .with("named.csv", table("age,class", 0..1500));
    folder.ok("fit t.csv --effort fast -o m");
    let predicted: f64 = folder
        .ok("predict m new.csv")
        .numbers()
        .concat()
        .iter()
        .sum();
    let actual = (1500..4500).map(claims).sum::<usize>() as f64;
    assert!(
        (predicted / actual - 1.0).abs() < 0.15,
        "{predicted} for {actual}"
    );
    assert_eq!(folder.json("inspect named.csv")["task"], "classify");
}

#[test]
fn intervals_fit_each_row_and_quantiles_never_cross() {
    let table = |rows| {
        csv("x,y", rows, |i| {
            let x = uniform(i, 1);
            format!("{x},{}", 3.0 * x - 1.0 + (0.05 + x) * normal(i, 2))
        })
    };
    let folder = Folder::new()
        .with("t.csv", table(0..2000))
        .with("new.csv", table(2000..4000));
    folder.ok("fit t.csv --effort fast -o m");
    let run = folder.ok("predict m new.csv --keep x,y --interval 0.9 --quantiles 0.9,0.1,0.5");
    assert!(
        run.out
            .starts_with("x,y_actual,y,y_lower,y_upper,y_q0.9,y_q0.1,y_q0.5\n")
    );
    let rows = run.numbers();
    assert!(rows.iter().all(|row| row[6] <= row[7] && row[7] <= row[5]));
    let share = |rows: &[&Vec<f64>], test: fn(&[f64]) -> bool| {
        rows.iter().filter(|row| test(row)).count() as f64 / rows.len() as f64
    };
    let is_covered = |row: &[f64]| (row[3]..=row[4]).contains(&row[1]);
    let (calm, wild): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row[0] < 0.5);
    for half in [&calm, &wild] {
        assert!((share(half, is_covered) - 0.9).abs() < 0.05);
        assert!((share(half, |row| row[1] <= row[6]) - 0.1).abs() < 0.05);
    }
    let all: Vec<_> = rows.iter().collect();
    assert_close(
        &folder.json("eval m new.csv")["coverage"],
        share(&all, is_covered),
    );
    for levels in ["0", "0.5,1", "-0.1", "nan"] {
        let run = folder.fails(
            &format!("predict m new.csv --quantiles {levels}"),
            2,
            &["between 0 and 1"],
        );
        assert!(run.out.is_empty());
    }
}
