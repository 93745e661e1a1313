use csvd::rules::{LearningRule, Rule};
use csvd::{CrossSvd, Method};
use experiments::svd::{Feed, NEWTON, RULES, Run, SPECTRUM, Setup, Streams, subspace_sine};

use crate::curve;

/// The points at steps 10, 20, 40 and so on.
fn doubling(run: &Run, mode: usize) -> String {
    let points = run
        .curve
        .iter()
        .filter(|(step, _)| (step / 10).is_power_of_two())
        .map(|(step, modes)| {
            let m = modes[mode];
            (
                *step,
                [
                    1.0 - m.cosines[0],
                    1.0 - m.cosines[1],
                    m.lengths[0],
                    m.lengths[1],
                    m.value,
                    m.errors[1],
                ],
            )
        });
    curve(
        "step, 1 - cosine of u and of v, length of u and of v, value, right error",
        points,
    )
}

fn assert_found(run: &Run, mode: usize, tolerance: f64) {
    let cosine = run
        .last_mean(mode, |m| m.cosines[0].min(m.cosines[1]))
        .unwrap();
    let value = run.last_mean(mode, |m| m.value).unwrap();
    assert!(
        cosine > 1.0 - tolerance && (value / SPECTRUM[mode] - 1.0).abs() < 4.0 * tolerance,
        "{cosine}, {value}"
    );
}

#[test]
fn each_rule_on_the_running_matrix() {
    for (rule, _) in RULES {
        let run = Setup {
            steps: 2560,
            ..Setup::new(rule, Feed::Running)
        }
        .run(0)
        .unwrap();
        assert_found(&run, 0, 0.02);
        insta::assert_snapshot!(format!("running_{}", rule.name()), doubling(&run, 0));
    }
}

#[test]
fn the_coupled_rules_per_sample() {
    for (rule, _) in [0, 1, 2, 6].map(|i| RULES[i]) {
        let run = Setup {
            steps: 320,
            ..Setup::new(rule, Feed::Sample)
        }
        .run(0)
        .unwrap();
        assert!(run.aligned.is_some(), "{rule:?}");
        insta::assert_snapshot!(format!("per_sample_{}", rule.name()), doubling(&run, 0));
    }
}

#[test]
fn on_single_samples_the_coupled_rule_lasts_and_newtons_step_does_not() {
    let diverged = |step| {
        let run = |seed| Setup::new(step, Feed::Sample).run(seed).unwrap();
        (0..20).filter_map(|seed| run(seed).diverged).count()
    };
    assert_eq!([Rule::Coupled, NEWTON].map(diverged), [0, 20]);
}

#[test]
fn deflation() {
    let run = Setup {
        steps: 2560,
        modes: 3,
        ..Setup::new(Rule::Coupled, Feed::Running)
    }
    .run(0)
    .unwrap();
    (0..3).for_each(|mode| assert_found(&run, mode, 0.02));
    insta::assert_snapshot!([0, 1, 2].map(|mode| doubling(&run, mode)).join("\n\n"));
}

#[test]
fn tracker() {
    let mut streams = Streams::new([96, 64], &[10.0, 6.0, 3.0], 0, 0).unwrap();
    let mut states = [Method::Track, Method::Exact]
        .map(|method| CrossSvd::params().method(method).start(96, 64).unwrap());
    let points = [100, 100, 200, 400, 800, 1600, 3200].map(|rows| {
        let (x, y) = streams.draw(rows).unwrap();
        let [tracked, exact] = states.each_mut().map(|state| {
            state
                .update(&x, &y)
                .and_then(|()| state.triplets())
                .unwrap()
        });
        let (sine, values) = (
            subspace_sine(tracked.left(), exact.left()).unwrap(),
            tracked.values(),
        );
        assert!(
            sine < 0.05 && (values[2] / exact.values()[2] - 1.0).abs() < 0.02,
            "{sine}"
        );
        (
            tracked.n_rows() as usize,
            [sine, values[0], values[1], values[2]],
        )
    });
    insta::assert_snapshot!(curve(
        "rows, sine to the exact subspace, the three values",
        points
    ));
}

#[test]
fn appendix_b_has_the_true_inverse_and_its_error_vanishes_only_with_the_step() {
    use experiments::Verdict::{Holds, Partly};
    let experiment = experiments::all()
        .into_iter()
        .find(|e| e.name == "svd-hessian")
        .unwrap();
    let findings = (experiment.run)(&experiments::Context::default()).unwrap();
    let verdicts: Vec<_> = findings
        .claims()
        .iter()
        .map(|claim| claim.verdict)
        .collect();
    assert_eq!(verdicts, [Holds, Holds, Partly]);
}
