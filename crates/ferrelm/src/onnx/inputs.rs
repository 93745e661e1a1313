//! From the inputs of a graph to the values of a record, by the rules that the table was read by.

use ferrelm_table::records::{Field, UNSEEN};
use ferrelm_table::{Numbered, Rule};
use learn::onnx::{Attribute, DOUBLE, Graph, STRING, Tensor, Value};

const DAY: f64 = 86_400.0;

/// Adds the input of a column, and gives its value, or a column for each item of a list. The `marked` numbers are missing.
pub(super) fn read<'g>(
    graph: &'g Graph,
    name: &str,
    field: Field,
    rule: Rule,
    marked: &[f64],
) -> Value<'g> {
    let number = |what: &str| {
        let given = graph.input(name, DOUBLE, &format!("{what}, or NaN if it is missing"));
        (marked.iter()).fold(given, |value, &mark| {
            given.with("Equal", mark).choose(f64::NAN, value)
        })
    };
    let text = |what: &str| graph.input(name, STRING, &format!("{what}, or \"\" if it is missing"));
    match (rule, field) {
        (Rule::Levels(spellings), _) => text("a category").looked_up(
            Attribute::strings("keys_strings", spellings.keys().cloned()),
            Tensor::doubles(spellings.into_values()),
            Tensor::doubles([match field {
                Field::Category {
                    levels,
                    other: true,
                    ..
                } => levels as f64,
                Field::Category { .. } => UNSEEN,
                _ => f64::NAN,
            }]),
        ),
        (Rule::Items(patterns), _) => {
            let list = text("a list or a title, as the table has it");
            let has = |pattern: &String| {
                graph.apply(
                    "RegexFullMatch",
                    &[list],
                    vec![Attribute::string("pattern", pattern)],
                )
            };
            graph.join(&Vec::from_iter(
                patterns.iter().map(|pattern| has(pattern).cast(DOUBLE)),
            ))
        }
        (Rule::Date(None), _) => {
            // The day and the time apart, so that it rounds as a date that is read from a table does.
            let seconds = number("seconds since 1970");
            let days = (seconds / DAY).map("Floor");
            days + (seconds - days * DAY) / DAY
        }
        (Rule::Date(Some(Numbered::Serial)), _) => {
            number("a spreadsheet's serial date") - Numbered::SERIAL_EPOCH
        }
        (Rule::Date(Some(Numbered::Digits(count))), _) => {
            let given = number(&format!(
                "a date as the number {}",
                &"yyyymmddHHMMSS"[..usize::from(count).min(14)]
            ));
            given.with("Equal", 0.0).choose(
                f64::NAN,
                days_of_digits(given * 10_f64.powi(14 - i32::from(count))),
            )
        }
        (
            Rule::Number {
                unit,
                ends: Some([low, high]),
            },
            Field::Number { .. },
        ) => {
            let given = number(&unit);
            let above = given.with("Greater", f64::MAX).choose(high, given);
            given.with("Less", f64::MIN).choose(low, above)
        }
        (_, Field::Sparse) => number("a number").filled(0.0),
        _ => number("a number"),
    }
}

/// The days since 1970 of `yyyymmddHHMMSS`, in years that start in March (Hinnant).
fn days_of_digits(digits: Value<'_>) -> Value<'_> {
    fn quotient(value: Value<'_>, divisor: f64) -> Value<'_> {
        (value / divisor).map("Floor")
    }
    let [month, day, hour, minute, second] = [1e8, 1e6, 1e4, 1e2, 1.0]
        .map(|unit| quotient(digits, unit) - quotient(digits, 100.0 * unit) * 100.0);
    let is_early = month.indicator("Less", 3.0);
    let (year, month) = (
        quotient(digits, 1e10) - is_early,
        month + is_early * 12.0 - 3.0,
    );
    let years = year * 365.0 + quotient(year, 4.0) - quotient(year, 100.0) + quotient(year, 400.0);
    let date = years + quotient(month * 153.0 + 2.0, 5.0) + day.with("Max", 1.0) - 719_469.0;
    date + ((hour * 60.0 + minute) * 60.0 + second) / DAY
}
