//! `explain`, on today's models and on those of release 1.

use crate::support::{Folder, class, quantity, table, uniform};

fn header(text: &str) -> &str {
    text.lines().next().unwrap()
}

#[track_caller]
fn assert_adds_up(rows: &[Vec<f64>]) {
    for row in rows {
        let (total, parts) = row.split_last().unwrap();
        assert!(
            (parts.iter().sum::<f64>() - total).abs() < 1e-12 * (1.0 + total.abs()),
            "{row:?}"
        );
    }
}

#[test]
fn an_additive_target_is_split_into_its_terms() {
    let row = |i: usize| (uniform(i, 1), uniform(i, 2), i % 3);
    let lines = (0..1200).map(|i| {
        let (x, noise, kind) = row(i);
        format!("{x},{noise},k{kind},{}\n", 10.0 * x + 4.0 * kind as f64)
    });
    let folder = Folder::new().with(
        "a.csv",
        "x,total,kind,y\n".to_owned() + &lines.collect::<String>(),
    );
    folder.ok("fit a.csv --effort fast -o m.model");
    let run = folder.ok("explain m.model a.csv");
    assert_eq!(header(&run.out), "base,x,total_contribution,kind,total");
    let (rows, predicted) = (run.numbers(), folder.ok("predict m.model a.csv").numbers());
    assert_adds_up(&rows);
    for (i, found) in rows.iter().enumerate() {
        let ((x, _, kind), (x0, _, kind0)) = (row(i), row(0));
        assert_eq!([found[0], found[4]], [rows[0][0], predicted[i][0]]);
        assert!(
            (found[1] - rows[0][1] - 10.0 * (x - x0)).abs() < 0.4,
            "{found:?}"
        );
        assert!(
            (found[3] - rows[0][3] - 4.0 * (kind - kind0) as f64).abs() < 0.4,
            "{found:?}"
        );
        assert!(found[2].abs() < 0.2, "{found:?}");
    }
    assert_eq!(run.out, folder.ok("explain m.model a.csv --threads 1").out);

    let top = folder.ok("explain m.model a.csv --top 1 --keep y").out;
    assert_eq!(
        header(&top),
        "y,base,reason_1,value_1,contribution_1,others,total"
    );
    for (i, line) in top.lines().skip(1).enumerate() {
        let (cells, (x, noise, kind)) = (Vec::from_iter(line.split(',')), row(i));
        let at = (1..4)
            .max_by(|&a, &b| rows[i][a].abs().total_cmp(&rows[i][b].abs()))
            .unwrap();
        let cell = [x.to_string(), noise.to_string(), format!("k{kind}")];
        assert_eq!(cells[2..4], [["x", "total", "kind"][at - 1], &cell[at - 1]]);
        assert_adds_up(&[[1, 4, 5, 6].map(|at| cells[at].parse().unwrap()).into()]);
    }
}

#[test]
fn the_words_of_a_text_add_up_to_its_column() {
    let lines = (0..600).map(|i| {
        let (is_good, filler) = (uniform(i, 1) < 0.3, (uniform(i, 2) * 40.0) as usize);
        let word = if is_good { "fine" } else { "poor" };
        format!(
            "the w{filler} was {word} on day d{},{},{is_good}\n",
            i % 17,
            uniform(i, 3)
        )
    });
    let folder = Folder::new().with(
        "a.csv",
        "review,x,y\n".to_owned() + &lines.collect::<String>(),
    );
    folder.ok("fit a.csv --text review --effort fast -o m.model");
    let run = folder.ok("explain m.model a.csv");
    assert_eq!(header(&run.out), "base,review,x,total");
    assert!(run.err.contains("probability of \"true\""));
    for (i, row) in run.numbers().iter().enumerate() {
        assert!(
            (row[1] > 0.0) == (uniform(i, 1) < 0.3) && row[2].abs() < 0.05,
            "{row:?}"
        );
    }
}

#[test]
fn the_total_of_many_classes_is_that_of_the_predicted_one() {
    let folder = Folder::new().with("a.csv", table(0..400, class));
    folder.ok("fit a.csv --effort fast -o m.model");
    let (rows, all) = (
        folder.ok("explain m.model a.csv").numbers(),
        folder.ok("predict m.model a.csv --proba").numbers(),
    );
    assert_adds_up(&rows);
    assert!(all[0].len() > 2);
    for (row, all) in rows.iter().zip(all) {
        assert_eq!(row[row.len() - 1], all.into_iter().fold(0.0, f64::max));
    }
    let first = |text: String| {
        Vec::from_iter(
            text.lines()
                .skip(1)
                .map(|it| it.split(',').next().unwrap().to_owned()),
        )
    };
    assert_eq!(
        first(folder.ok("explain m.model a.csv --top 9").out),
        first(folder.ok("predict m.model a.csv").out)
    );
    folder.fails(
        "explain m.model a.csv --positive nothing",
        2,
        &["no class \"nothing\""],
    );
    folder.fails("explain m.model a.csv --target y", 2, &["--positive"]);
    folder.fails("explain m.model a.csv --top 0", 2, &["--top"]);
    folder.fails("explain m.model a.csv -o a.csv", 2, &["a.csv"]);
}

#[test]
fn a_negative_zero_is_explained_and_reported_as_zero() {
    let explained = |zero: &str| {
        let lines = (0..400).map(|i| {
            let (x, step) = (uniform(i, 1), [0, 0, 1, -1][i % 4]);
            let cell = [zero, "0.0", "1.0", "-1.0"][i % 4];
            format!("{x},{cell},{}\n", x * f64::from(2 + step))
        });
        let text = "x,step,y\n".to_owned() + &lines.collect::<String>();
        // The report spells out the cells of its worst row.
        let scored = format!("{text}0.5,{zero},9\n");
        let folder = Folder::new().with("a.csv", text).with("b.csv", scored);
        folder.ok("fit a.csv --effort fast -o m.model");
        folder.ok("report m.model b.csv -o r.html");
        let contributions = folder.ok("explain m.model a.csv").numbers();
        (contributions, folder.read("r.html"))
    };
    let (negative, positive) = (explained("-0.0"), explained("0.0"));
    assert_eq!(negative.0, positive.0);
    assert!(negative.1 == positive.1, "the reports differ");
}

#[test]
fn the_base_is_the_mean_prediction_on_a_given_background() {
    let folder = Folder::new()
        .with("a.csv", table(0..400, quantity))
        .with("b.csv", table(400..440, quantity));
    folder.ok("fit a.csv --effort fast -o m.model");
    let mean = folder
        .ok("predict m.model b.csv")
        .numbers()
        .iter()
        .map(|row| row[0])
        .sum::<f64>()
        / 40.0;
    let rows = folder
        .ok("explain m.model a.csv --background b.csv --thorough")
        .numbers();
    assert!((rows[0][0] - mean).abs() < 1e-9 * mean.abs().max(1.0));
}

#[test]
fn the_models_of_release_1_are_explained_against_made_up_rows() {
    let pinned = |name: &str| {
        std::fs::read(format!(
            "{}/tests/pinned/{name}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
    };
    let folder = Folder::new().with("old.csv", pinned("old.csv"));
    for name in ["elm", "ncelm", "reduced", "paper", "resumable"] {
        folder.write("m", pinned(&format!("v1/{name}.model")));
        let (made_up, real) = (
            folder.ok("explain m old.csv"),
            folder.ok("explain m old.csv --background old.csv"),
        );
        assert!(made_up.err.contains("made-up rows") && !real.err.contains("made-up"));
        let predicted = folder.ok(if name == "elm" {
            "predict m old.csv"
        } else {
            "predict m old.csv --proba"
        });
        let (mut apart, mut size) = (0.0, 0.0);
        for ((ours, theirs), all) in made_up
            .numbers()
            .iter()
            .zip(real.numbers())
            .zip(predicted.numbers())
        {
            assert_adds_up(&[ours.clone(), theirs.clone()]);
            assert_eq!(ours[ours.len() - 1], all.into_iter().fold(0.0, f64::max));
            for (ours, theirs) in ours.iter().zip(&theirs).take(ours.len() - 1).skip(1) {
                (apart, size) = (apart + (ours - theirs).abs(), size + theirs.abs());
            }
        }
        assert!(apart < 0.4 * size, "{name}: {}", apart / size);
    }
}
