//! Directions, special values and offsets.

use ferrelm::learn::{Effort, Family, Loss, Params, Parts};
use ferrelm::table::{ColumnOptions, Input, Task};
use ferrelm::{Model, ModelParams};
use rand::RngExt;

use crate::support::{csv, date, drawn, fast, normal, rng, with};

const HEADER: &str = "up,down,free,kind,day,y";

/// The truth goes against both directions in places, the columns interact, and -9 in `up` is a code for a high value.
fn table(seed: u64, target: fn(f64) -> String) -> Input {
    let rows = drawn(seed, 700, |i, rng| {
        let [up, down, free] = [(); 3].map(|()| normal(rng));
        let (is_code, is_gap) = (rng.random_bool(0.1), rng.random_bool(0.05));
        let along = if is_code { 2.0 } else { up + (3.0 * up).sin() };
        let y =
            along - down * (0.5 + free) + (i % 3) as f64 + (i % 7) as f64 / 7.0 + 0.3 * normal(rng);
        let down = if is_gap {
            String::new()
        } else {
            down.to_string()
        };
        format!(
            "{},{down},{free},k{},{},{}",
            if is_code { -9.0 } else { up },
            i % 3,
            date(i),
            target(y)
        )
    });
    csv(HEADER, &rows)
}

fn constrained(learner: Params, task: Task) -> ModelParams {
    let columns = ColumnOptions::new().task(task).special([-9.0]);
    with(learner).columns(columns.increasing(["up", "day"]).decreasing(["down"]))
}

/// The predictions for these rows, of the positive class or of the number.
fn predictions(model: &Model, rows: &[String]) -> Vec<f64> {
    let found = model.predict(csv("up,down,free,kind,day", rows)).unwrap();
    let class = model.positive().and_then(|it| model.encoder().class_of(it));
    found.values().view().col(class.unwrap_or(0)).collect()
}

#[test]
fn no_prediction_goes_against_a_direction() {
    let number: fn(f64) -> String = |y| y.to_string();
    let count: fn(f64) -> String = |y| (y / 3.0).exp().round().to_string();
    let class: fn(f64) -> String = |y| if y > 2.0 { "bad" } else { "good" }.into();
    let cases = [
        (Params::new(), Task::Regress, number),
        (Params::new(), Task::Classify, class),
        (fast().loss(Loss::Poisson), Task::Regress, count),
        (
            fast().parts(Parts::Smooth).balanced(true),
            Task::Classify,
            class,
        ),
        (
            fast().model(Family::Additive).pairs(3),
            Task::Regress,
            number,
        ),
        (fast().model(Family::Additive), Task::Classify, class),
    ];
    for (seed, (learner, task, target)) in (0..).zip(cases) {
        let model = constrained(learner.seed(seed), task)
            .fit(table(seed, target))
            .unwrap()
            .into_model();
        let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(model.positive(), (task == Task::Classify).then_some("bad"));
        let (rng, mut widest) = (&mut rng(seed), 0.0f64);
        for (col, direction) in [(0, 1.0), (1, -1.0), (4, 1.0)].repeat(20) {
            let mut cell = || {
                [
                    (3.0 * normal(rng)).to_string(),
                    normal(rng).to_string(),
                    "-9".into(),
                    String::new(),
                ][rng.random_range(0..4)]
                .clone()
            };
            let mut cells = [
                cell(),
                cell(),
                cell(),
                format!("k{}", rng.random_range(0..4)),
                date(rng.random_range(0..800)),
            ];
            let rows = Vec::from_iter((0..201).map(|k| {
                cells[col] = if col == 4 {
                    date(4 * k)
                } else {
                    ((k as f64 - 100.0) / 25.0).sinh().to_string()
                };
                cells.join(",")
            }));
            let found = predictions(&model, &rows);
            // A row's place in a batch can change its last digit.
            let keeps = |it: &[f64]| direction * (it[1] - it[0]) >= -1e-14 * (1.0 + it[0].abs());
            assert!(
                found.windows(2).all(keeps),
                "case {seed}, column {col}: {found:?}"
            );
            widest = widest.max((found[200] - found[0]).abs());
        }
        assert!(widest > 0.5, "case {seed}: {widest}");
    }
}

#[test]
fn a_special_value_has_an_effect_outside_the_order() {
    for learner in [fast(), fast().model(Family::Additive)] {
        let model = constrained(learner, Task::Regress)
            .fit(table(0, |y| y.to_string()))
            .unwrap()
            .into_model();
        let found = predictions(
            &model,
            &["-9", "-8.9", "0"].map(|up| format!("{up},0,0,k1,{}", date(300))),
        );
        assert!(
            (found[0] - found[2] - 2.0).abs() < 0.6 && found[1] < found[2] - 1.0,
            "{found:?}"
        );
    }
}

#[test]
fn an_offset_is_added_on_the_scale_of_the_link_and_the_rest_is_learned() {
    type Case = (Params, Task, fn(f64, f64) -> String, fn(f64) -> f64);
    let logit = |p: f64| (p / (1.0 - p)).ln();
    let cases: [Case; 4] = [
        (
            Params::new(),
            Task::Regress,
            |z, u| (z + u - 0.5).to_string(),
            |y| y,
        ),
        (
            fast().loss(Loss::Poisson),
            Task::Regress,
            |z, u| (z.exp() + u).floor().to_string(),
            f64::ln,
        ),
        (
            fast(),
            Task::Classify,
            |z, u| {
                if u * (1.0 + (-z).exp()) < 1.0 {
                    "yes"
                } else {
                    "no"
                }
                .into()
            },
            logit,
        ),
        (
            Params::new().effort(Effort::Normal),
            Task::Classify,
            |z, u| {
                if u * (1.0 + (-z).exp()) < 1.0 {
                    "a"
                } else {
                    "b"
                }
                .into()
            },
            logit,
        ),
    ];
    for (learner, task, target, link) in cases {
        // The offset goes with the input, so a fit that ignored it would find thrice the slope.
        let rows = drawn(1, 3000, |_, rng| {
            let x = rng.random_range(-1.0..1.0);
            let known = 2.0 * x + normal(rng) - 0.5;
            format!("{x},{known},{}", target(x - 0.5 + known, rng.random()))
        });
        let columns = ColumnOptions::new().task(task).offset("known");
        let model = with(learner)
            .columns(columns)
            .fit(csv("x,known,y", &rows))
            .unwrap()
            .into_model();
        let class = model
            .positive()
            .and_then(|it| model.encoder().class_of(it))
            .unwrap_or(0);
        let at = |x: f64, known: f64| {
            link(
                model
                    .predict_row([("x", x), ("known", known)])
                    .unwrap()
                    .values()[class],
            )
        };
        assert!((at(0.3, 1.5) - at(0.3, 0.0) - 1.5).abs() < 1e-9);
        for x in [-0.6, 0.0, 0.6] {
            assert!(
                (at(x, 0.0) - (x - 0.5)).abs() < 0.3,
                "{task} at {x}: {}",
                at(x, 0.0)
            );
        }
        assert_eq!(model.encoder().inputs().len(), 1);
        assert!(model.predict_row([("x", 0.0)]).is_err());
    }
}

#[test]
fn what_cannot_keep_a_constraint_is_refused() {
    let refusal =
        |params: ModelParams, target| params.fit(table(0, target)).unwrap_err().to_string();
    let number: fn(f64) -> String = |y| y.to_string();
    for learner in [
        fast().resumable(true),
        fast().neurons(9),
        fast().model(Family::Kernel),
        fast().reduce(1),
    ] {
        assert!(refusal(constrained(learner, Task::Regress), number).contains("increasing"));
    }
    let three = refusal(constrained(fast(), Task::Classify), |y| {
        format!("c{}", y.clamp(0.0, 2.0).round())
    });
    assert!(three.contains("3 classes"), "{three}");
    let with_columns = |columns| refusal(with(fast()).columns(columns), number);
    assert!(with_columns(ColumnOptions::new().increasing(["kind"])).contains("no order"));
    assert!(with_columns(ColumnOptions::new().increasing(["y"])).contains("not an input"));
    assert!(
        with_columns(ColumnOptions::new().increasing(["up"]).decreasing(["up"])).contains("both")
    );
    assert!(with_columns(ColumnOptions::new().offset("down")).contains("offset is missing"));
    assert!(refusal(with(fast().pairs(2)), number).contains("additive"));
}
