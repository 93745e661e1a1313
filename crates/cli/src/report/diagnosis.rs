//! The convergence theory of one fit, as text.

use ferrelm::ncelm::Diagnosis;

use crate::terminal::{columns, short};

/// The paragraphs that follow the summary of a model.
pub(crate) fn text(diagnosis: &Diagnosis) -> String {
    let radius = match diagnosis.spectral_radius() {
        Some(radius) if radius < 1.0 => {
            format!("{}, so it converges near the fixed point", short(radius))
        }
        Some(radius) => format!("{}, so it moves away from the fixed point", short(radius)),
        None => "not known, since no fixed point was found".into(),
    };
    let limit = format!("it cycles above lambda {}", short(diagnosis.picard_limit()));
    let summary = columns(
        "<<",
        [["spectral radius", &radius], ["rule of thumb", &limit]],
    );
    let verdict = format!(
        "\n\nThe paper's iteration (--solver picard) at lambda {}:\n{summary}",
        short(diagnosis.lambda())
    );
    if diagnosis.steps().is_empty() {
        return verdict;
    }
    let head = [
        "step", "distance", "ratio", "Eq. 48", "Eq. 50", "Eq. 51", "Eq. 52",
    ]
    .map(String::from);
    let rows = diagnosis.steps().iter().zip(1..).map(|(step, i)| {
        let bounds = step.bounds;
        [
            f64::from(i),
            step.distance,
            step.ratio,
            bounds.eq48,
            bounds.eq50,
            bounds.eq51,
            bounds.eq52,
        ]
        .map(short)
    });
    format!(
        "{verdict}\n\n{}\n\nThe distance is that of Eq. 17, and the ratio is the next distance over this one.\n\
         The equations are the paper's bounds on lambda; they do not guarantee convergence.",
        columns(">>>>>>>", std::iter::once(head).chain(rows))
    )
}
