//! A model, as text and as JSON.

use ferrelm::{
    Model,
    learn::{Family, Solver, Stop},
};
use ferrelm::{learn::Loss, table::Role};
use serde_json::{Value, json};

use crate::{
    failure::{Failure, Result},
    terminal::{columns, counted, short},
};

pub(crate) fn json(model: &Model) -> Value {
    let (encoder, predictor) = (model.encoder(), model.predictor());
    let report = predictor.report();
    let mut params = json!(predictor.choices());
    params["lambda"] = json!(report.lambda());
    params["coupling"] = json!(report.coupling());
    json!({
        "task": model.task(),
        "rows": model.n_rows(),
        "features": encoder.inputs().map(|(column, _)| column.name()).collect::<Value>(),
        "inputs": encoder.n_inputs(),
        "targets": encoder.targets().map(|column| column.name()).collect::<Value>(),
        "classes": model.labels(),
        "positive": model.positive(),
        "threshold": model.threshold(),
        "params": params,
        "ensemble": predictor.ensemble(),
    "resumable": predictor.is_resumable(),
        "converged": report.converged(),
        "stop": report.stop(),
        "iterations": report.iterations(),
        "residual": report.residual(),
        "steps": report.steps().iter().map(|step| step.l1).collect::<Value>(),
        "steps_l2": report.steps().iter().map(|step| step.l2).collect::<Value>(),
        "way": report.way(),
    })
}

/// The neurons that the predictions come from.
fn parts(model: &Model) -> String {
    let (choices, members) = (model.predictor().choices(), model.predictor().ensemble());
    let neurons = format!("{} ({})", counted(choices.neurons, "neuron"), choices.layer);
    let smooth = match choices.model {
        Family::Elm => format!("ELM of {neurons}"),
        Family::Kernel => format!("kernel ELM of {neurons}"),
        _ => format!(
            "NCELM, {} of {neurons}",
            counted(choices.learners, "learner")
        ),
    };
    match (choices.rules, choices.smooth_share) {
        (cells, _) if choices.model == Family::Additive => {
            format!("additive, with {}", counted(cells, "score"))
        }
        (0, ..1.0) => Vec::from_iter(members.iter().map(|it| &*it.name)).join(", "),
        (rules, 0.0) => counted(rules, "grown rule"),
        (0, _) => smooth,
        (rules, share) => format!(
            "{}, and with a share of {:.0}% an {smooth}",
            counted(rules, "grown rule"),
            100.0 * share
        ),
    }
}

/// A few lines on what the model predicts, what it is, and how its solve went. `more` are further lines.
pub(crate) fn text(model: &Model, more: impl IntoIterator<Item = [String; 2]>) -> String {
    let (encoder, choices, report) = (
        model.encoder(),
        model.predictor().choices(),
        model.predictor().report(),
    );
    let targets = encoder
        .targets()
        .map(|column| column.name())
        .collect::<Vec<_>>()
        .join(", ");
    let outputs = match model.labels() {
        [] => "numbers".into(),
        labels if labels.len() <= 12 => format!("{} classes: {}", labels.len(), labels.join(", ")),
        labels => format!("{} classes", labels.len()),
    };
    let has_ncelm = choices.model == Family::Ncelm && choices.neurons > 0;
    let mut settings = format!("loss {}", choices.loss);
    settings.extend((choices.neurons > 0).then(|| format!(", C {}", short(choices.c))));
    settings.extend(choices.forget.map(|forget| format!(", forget {forget}")));
    let mut lines = vec![
        ["target".into(), format!("{targets} ({outputs})")],
        [
            "data".into(),
            format!(
                "{}, {} as {}",
                counted(model.n_rows(), "row"),
                counted(encoder.inputs().len(), "column"),
                counted(encoder.n_inputs(), "input")
            ),
        ],
    ];
    lines.push(["model".into(), parts(model)]);
    let about = model.constrained_output();
    let scale = match model.predictor().choices().loss {
        Loss::Squared => "",
        Loss::Logistic => "the log odds of ",
        _ => "the logarithm of ",
    };
    let offset = encoder
        .columns()
        .iter()
        .find(|it| it.role() == Role::Offset);
    lines.extend(offset.map(|it| {
        [
            "offset".into(),
            format!("{} is added to {scale}{about}", it.name()),
        ]
    }));
    for (name, direction, never) in [("increasing", 1, "falls"), ("decreasing", -1, "rises")] {
        let inputs = encoder
            .inputs()
            .filter(|it| it.0.constraint().direction == direction);
        let names = Vec::from_iter(inputs.map(|it| it.0.name()));
        lines.extend((!names.is_empty()).then(|| {
            [
                name.into(),
                format!("{about} never {never} with {}", names.join(", ")),
            ]
        }));
    }
    if let members @ [_, _, ..] = model.predictor().ensemble() {
        let shares = members
            .iter()
            .map(|it| format!("{:.0}% {}", 100.0 * it.share, it.name));
        lines.push(["ensemble".into(), Vec::from_iter(shares).join(", ")]);
    }
    if has_ncelm {
        settings += &format!(
            ", coupling {} (lambda {})",
            short(report.coupling()),
            short(report.lambda())
        );
    }
    settings += &format!(", precision {}, seed {}", choices.precision, choices.seed);
    settings += &match choices.preset {
        Some(preset) => format!(", preset {preset}"),
        None => format!(", effort {}", choices.effort),
    };
    settings.extend(
        choices
            .reduce
            .map(|modes| format!(", reduced to {}", counted(modes, "mode"))),
    );
    settings.extend(
        choices
            .balanced
            .then_some(", balanced")
            .into_iter()
            .chain(model.predictor().is_resumable().then_some(", resumable")),
    );
    lines.push(["settings".into(), settings]);
    if has_ncelm {
        let steps = counted(report.iterations(), "step");
        lines.push([
            "solver".into(),
            format!(
                "{}: {} after {steps}, residual {}",
                choices.solver,
                report.stop(),
                short(report.residual())
            ),
        ]);
    }
    columns("<<", lines.into_iter().chain(more))
}

/// Ends the command with status 3 if the solve fell short.
pub(crate) fn check_converged(model: &Model) -> Result {
    if !model.missed_tolerance() {
        return Ok(());
    }
    let (report, choices) = (model.predictor().report(), model.predictor().choices());
    let (steps, residual) = (
        counted(report.iterations(), "step"),
        short(report.residual()),
    );
    let message = match report.stop() {
        Stop::Cycling => format!(
            "not converged: the iteration is cycling after {steps}, with residual {residual}"
        ),
        _ => format!(
            "not converged: the residual is {residual} after {steps}, and the tolerance is {}",
            short(choices.tol)
        ),
    };
    Err(Failure::not_converged(message).help(match (report.stop(), choices.solver) {
        (Stop::Cycling, Solver::Picard) => "use --solver accelerated, which finds the same fixed point, or a smaller --lambda (a --coupling below 1)",
        (_, Solver::Picard) => "raise --max-iter, or use --solver accelerated",
        _ => "raise --max-iter or --tol, or use a smaller --lambda or --coupling",
    }))
}
