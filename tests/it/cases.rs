//! Kinds of fault that users of other tools have met.

use ferrelm::{
    Folds, Model,
    learn::{Family, Params, Precision},
    metrics::{ClassMetrics, Metrics},
    table::{self, Cell, ColumnOptions, Input},
};

use crate::support::{csv, disagreement, fit, rows, text_of, with};

fn class_metrics(model: &Model, table: Input) -> ClassMetrics {
    match model.evaluate(table).unwrap().metrics() {
        Metrics::Classes(metrics) => metrics.clone(),
        other => panic!("{other:?}"),
    }
}

fn score(model: &Model, table: Input) -> f64 {
    model.evaluate(table).unwrap().metrics().score()
}

/// An ELM and an NCELM that can take more rows.
fn resumable() -> [Params; 2] {
    let params = Params::new()
        .resumable(true)
        .precision(Precision::F64)
        .c(10.0);
    [
        params.clone().model(Family::Elm).neurons(20),
        params.learners(2).neurons(10).coupling(1.0).tol(1e-12),
    ]
}

fn surface(seed: u64, n: usize) -> Vec<String> {
    rows(seed, n, |a, b| {
        format!("{a},{b},{}", (2.0 * a).sin() + a * b)
    })
}

fn bands(seed: u64, n: usize, labels: &[&str]) -> Vec<String> {
    rows(seed, n, |a, b| {
        format!(
            "{a},{b},{}",
            labels[((a + 1.0) / 2.0 * labels.len() as f64) as usize]
        )
    })
}

#[test]
fn one_column_of_labels_is_that_many_classes() {
    for labels in [
        ["1", "2", "3", "4", "5", "6"],
        ["ant", "bee", "cat", "dog", "eel", "fox"],
    ] {
        let model = fit(Params::new(), csv("a,b,y", &bands(1, 300, &labels)));
        let centres: Vec<_> = (0..6)
            .map(|i| format!("{},0", (f64::from(i) + 0.5) / 3.0 - 1.0))
            .collect();
        assert_eq!(
            model.predict(csv("a,b", &centres)).unwrap().labels(),
            labels
        );
        let metrics = class_metrics(&model, csv("a,b,y", &bands(2, 120, &labels)));
        assert_eq!(metrics.labels(), labels);
        assert_eq!(
            (0..36)
                .map(|cell| metrics.count(cell / 6, cell % 6))
                .sum::<usize>(),
            120
        );
    }
}

#[test]
fn the_defaults_learn_a_parabola_and_xor() {
    let parabola = |seed| csv("x,y", &rows(seed, 200, |x, _| format!("{x},{}", x * x)));
    assert!(score(&fit(Params::new(), parabola(1)), parabola(2)) > 0.999);
    let corners = ["-1,-1,-1", "-1,1,1", "1,-1,1", "1,1,-1"].map(String::from);
    for copies in [1, 25] {
        let repeated: Vec<_> = corners.iter().cycle().take(4 * copies).cloned().collect();
        assert_eq!(
            score(
                &fit(Params::new(), csv("a,b,y", &repeated)),
                csv("a,b,y", &corners)
            ),
            1.0,
            "{copies}"
        );
    }
}

#[test]
fn as_many_neurons_as_rows_and_a_duplicated_column_do_not_collapse() {
    let noisy = |seed| {
        rows(seed, 100, |a, noise| {
            format!("{a},{a},{}", (2.0 * a).sin() + 0.1 * noise)
        })
    };
    let (train, test) = (noisy(1), csv("a,copy,y", &noisy(2)));
    let whole = fit(
        Params::new()
            .model(Family::Elm)
            .neurons(100)
            .precision(Precision::F64)
            .resumable(true),
        csv("a,copy,y", &train),
    );
    assert!(score(&whole, test.clone()) > 0.98);
    let first = whole.fit_shard(csv("a,copy,y", &train[..40])).unwrap();
    assert!(
        disagreement(
            first
                .model()
                .update(csv("a,copy,y", &train[40..]))
                .unwrap()
                .model(),
            &whole,
            &test
        ) < 1e-6
    );
}

#[test]
fn probabilities_sum_to_one_and_are_as_confident_as_they_are_right() {
    // The second number is noise that the model is not given.
    let blurred = |seed, n| {
        csv(
            "a,y",
            &rows(seed, n, |a, noise| format!("{a},{}", a + 0.7 * noise > 0.0)),
        )
    };
    let model = fit(Params::new(), blurred(1, 800));
    let predictions = model.predict(blurred(2, 200)).unwrap();
    for (row, label) in predictions.values().iter_rows().zip(predictions.labels()) {
        let &[no, yes] = row else {
            panic!("two classes must give two columns")
        };
        assert!((no + yes - 1.0).abs() < 1e-12 && (yes > no).to_string() == label);
    }
    let metrics = class_metrics(&model, blurred(3, 3000));
    assert!(metrics.accuracy() < 0.9 && (metrics.confidence() - metrics.accuracy()).abs() < 0.05);
}

#[test]
fn coin_flips_cannot_be_learned() {
    let flips = csv(
        "a,y",
        &rows(1, 200, |a, coin| format!("{a},{}", coin > 0.0)),
    );
    let accuracy = with(Params::new())
        .cross_validate(flips, Folds::new(5))
        .unwrap()
        .metrics()
        .score();
    assert!((accuracy - 0.5).abs() < 0.12, "{accuracy}");
}

#[test]
fn noiseless_lines_with_almost_no_ridge_give_finite_weights() {
    let plane = |seed| {
        csv(
            "a,b,y",
            &rows(seed, 150, |a, b| format!("{a},{b},{}", 3.0 * a - b)),
        )
    };
    for family in [Family::Elm, Family::Ncelm] {
        let model = fit(Params::new().model(family).c(1e15), plane(1));
        assert!(
            model
                .predictor()
                .network()
                .unwrap()
                .ensemble()
                .weights()
                .as_slice()
                .iter()
                .all(|weight| weight.is_finite())
        );
        assert!(score(&model, plane(2)) > 0.999, "{family}");
    }
}

#[test]
fn batches_of_any_size_with_a_save_halfway_predict_alike() {
    let all = surface(1, 1000);
    for params in resumable() {
        let whole = fit(params, csv("a,b,y", &all));
        for size in [1, 7, 1000] {
            let mut model = whole
                .fit_shard(csv("a,b,y", &all[..size]))
                .unwrap()
                .into_model();
            for (i, batch) in all.chunks(size).enumerate().skip(1) {
                model = model.update(csv("a,b,y", batch)).unwrap().into_model();
                if i == 500 / size {
                    model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
                }
            }
            // 1,000 is not a multiple of 7, so this also shows that a short last batch is used.
            assert_eq!(model.n_rows(), 1000);
            assert!(
                disagreement(&model, &whole, &csv("a,b,y", &surface(2, 50))) < 1e-8,
                "{size}"
            );
        }
    }
}

#[test]
fn no_class_is_lost_in_a_sorted_file_or_a_late_batch() {
    let mut sorted = bands(1, 300, &["a", "b", "c"]);
    sorted.sort_by_key(|row| std::cmp::Reverse(row.chars().last()));
    let (early, late) = sorted.split_at(sorted.iter().position(|row| row.ends_with('a')).unwrap());
    let updated = resumable().map(|params| {
        fit(params, csv("a,b,y", early))
            .update(csv("a,b,y", late))
            .unwrap()
            .into_model()
    });
    for model in updated
        .iter()
        .chain([&fit(Params::new(), csv("a,b,y", &sorted))])
    {
        let metrics = class_metrics(model, csv("a,b,y", &bands(2, 300, &["a", "b", "c"])));
        assert!(
            model.labels() == ["a", "b", "c"]
                && (0..3).all(|class| metrics.recall(class).unwrap() > 0.6),
            "{metrics:?}"
        );
    }
}

#[test]
fn ten_more_rows_continue_a_loaded_model() {
    let (all, test) = (surface(1, 510), csv("a,b,y", &surface(2, 50)));
    for params in resumable() {
        let loaded =
            Model::from_bytes(&fit(params, csv("a,b,y", &all[..500])).to_bytes().unwrap()).unwrap();
        let continued = loaded
            .update(csv("a,b,y", &all[500..]))
            .unwrap()
            .into_model();
        assert!(
            disagreement(
                &continued,
                loaded.fit_like(csv("a,b,y", &all)).unwrap().model(),
                &test
            ) < 1e-8
        );
        assert!(disagreement(&continued, &loaded, &test) > 1e-6);
    }
}

#[test]
fn two_states_of_a_hundred_thousand_rows_merge_to_one_pass() {
    let all = surface(1, 200_000);
    let [params, _] = resumable();
    let whole = fit(params, csv("a,b,y", &all));
    let [first, second] = [&all[..100_000], &all[100_000..]]
        .map(|half| whole.fit_shard(csv("a,b,y", half)).unwrap().into_model());
    assert!(
        disagreement(
            &first.merge(&second).unwrap(),
            &whole,
            &csv("a,b,y", &surface(2, 50))
        ) < 1e-8
    );
}

#[test]
fn columns_are_matched_by_name_and_a_new_category_gets_one_note() {
    let training = rows(1, 100, |a, b| {
        format!(
            "{a},{},{}",
            if b > 0.0 { "up" } else { "down" },
            a + b.signum()
        )
    });
    let model = fit(Params::new().neurons(20), csv("a,way,y", &training));
    let predict = |text: &str| model.predict(Input::bytes("new.csv", text));
    let expected = predict("a,way,y\n0.5,up,0\n").unwrap().values().clone();
    for text in ["way,a\nup,0.5\n", "y,note,way,a\n,hello,up,0.5\n"] {
        assert_eq!(predict(text).unwrap().values(), &expected);
    }
    let one_row = model
        .predict_row([("way", Cell::Text("up")), ("a", Cell::Number(0.5))])
        .unwrap();
    assert!(one_row.label().is_none() && (one_row.values()[0] - expected[(0, 0)]).abs() < 1e-6);
    assert!(
        matches!(predict("a,y\n0.5,0\n"), Err(ferrelm::Error::Table(table::Error::MissingColumn { name, .. })) if name == "way")
    );

    let unseen = predict("a,way\n0.5,left\n0.5,right\n").unwrap();
    assert!(
        unseen.notes().len() == 1
            && unseen
                .values()
                .as_slice()
                .iter()
                .all(|value| value.is_finite())
    );
}

fn plane(seed: u64) -> Vec<String> {
    rows(seed, 100, |a, b| format!("{a},{b},{}", 3.0 * a + b))
}

#[test]
fn one_wild_input_gets_a_note_and_does_not_flatten_its_column() {
    let mut training = plane(1);
    training[4] = "9999999999,0.5,2.5".into();
    let fit = Model::params().fit(csv("a,b,y", &training)).unwrap();
    assert!(text_of(fit.notes()).contains("column \"a\" has values far from the rest"));
    let scores = fit.model().evaluate(csv("a,b,y", &plane(2))).unwrap();
    assert!(scores.metrics().score() > 0.98);
}

#[test]
fn a_wild_target_and_a_lone_class_get_notes_and_clean_rows_none() {
    let cautions = |header, rows: &[String], columns| {
        let fit = Model::params().columns(columns).fit(csv(header, rows));
        text_of(&fit.unwrap().model().cautions())
    };
    let of_plane = |rows: &[String]| cautions("a,b,y", rows, ColumnOptions::new());
    assert_eq!(of_plane(&plane(1)), "");

    assert!(
        of_plane(&[plane(1), vec!["0,0,9999".into()]].concat())
            .starts_with("left out 1 row in which the target \"y\"")
    );
    let weighted = rows(1, 60, |a, _| {
        format!("{a},{},{}", u8::from(a > 0.0), a > 0.0)
    });
    assert!(
        cautions("a,w,y", &weighted, ColumnOptions::new().weight("w"))
            .starts_with("only one class")
    );
}
