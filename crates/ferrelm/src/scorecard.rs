//! An additive model as lines of text, from which a person can work out its predictions.

use ferrelm_table::Column;
use ferrelm_table::records::Field;

use crate::learn::{Axis, Subject, Table};
use crate::model::date;
use crate::{Error, Model, Result};

const FIELDS: [&str; 5] = ["column", "when", "level", "above", "up_to"];

/// Which values a line is for: the last four of the fields.
type Condition = [String; 4];

/// One side of a table, in the user's words.
struct Side {
    term: String,
    column: String,
    /// Each with its cell.
    lines: Vec<(usize, Condition)>,
}

fn condition(when: &str, level: &str) -> Condition {
    [when, level, "", ""].map(String::from)
}

/// Without the last digits, which a change of unit leaves.
fn tidy(number: f64) -> f64 {
    format!("{number:.13e}").parse().unwrap_or(number) + 0.0
}

impl Side {
    fn new(column: &Column, (field, place): (Field, usize), subject: Subject, axis: &Axis) -> Self {
        let level = |(k, level): (usize, &String)| (axis.cell(k as f64), condition("is", level));
        let levels = column.levels().iter().enumerate().map(level);
        let edge = |at: Option<usize>| match (at.and_then(|at| axis.edges.get(at)), subject, field)
        {
            (None, ..) => String::new(),
            (Some(&edge), Subject::Value(_), Field::Date { .. }) => date(edge),
            (Some(edge), Subject::Cycle(..), _) => {
                ((edge * subject.unit() * 1e3).round() / 1e3).to_string()
            }
            (Some(edge), ..) => edge.to_string(),
        };
        let range = |k: usize| {
            (
                axis.first_range() + k,
                [
                    "in".into(),
                    String::new(),
                    edge(k.checked_sub(1)),
                    edge(Some(k)),
                ],
            )
        };
        let special = |&code: &f64| (axis.cell(code), condition("is", &code.to_string()));
        let mut term = column.name().to_owned();
        let mut lines: Vec<_> = match (field, subject) {
            (Field::Words { .. }, Subject::Entry(position)) => {
                let word = &column.terms()[position as usize - place];
                term += &format!(": {word}");
                vec![
                    (axis.cell(1.0), condition("has", word)),
                    (axis.cell(0.0), condition("lacks", word)),
                ]
            }
            (Field::Category { .. }, _) => {
                let other = (axis.first_range(), condition("other", ""));
                levels
                    .filter(|line| line.0 != other.0)
                    .chain([other.clone()])
                    .collect()
            }
            _ if !column.levels().is_empty() => levels.collect(),
            _ => (axis.singles.iter().map(special))
                .chain((0..=axis.edges.len()).map(range))
                .collect(),
        };
        if let Subject::Cycle(_, k) = subject {
            term += [
                " (days into the year)",
                " (days into the week)",
                " (hours into the day)",
            ][k];
        }
        lines.extend((!field.is_sparse()).then(|| (0, condition("missing", ""))));
        Self {
            term,
            column: column.name().into(),
            lines,
        }
    }
}

/// Each cell of a table, with the fields that tell which rows are in it.
fn lines(sides: &[Side], table: &Table<Subject>) -> Vec<(usize, Vec<String>)> {
    let mut lines = vec![(0, Vec::new())];
    for (side, (_, axis)) in sides.iter().zip(&table.axes) {
        let longer = |(cell, before): &(usize, Vec<String>),
                      (own, condition): &(usize, Condition)| {
            (
                cell * axis.n_cells() + own,
                [before, &[side.column.clone()][..], condition].concat(),
            )
        };
        lines = (lines
            .iter()
            .flat_map(|line| side.lines.iter().map(|it| longer(line, it))))
        .collect();
    }
    lines
}

impl Model {
    /// An additive model as lines of text, after a header. A row meets one line of each `term`. The sum of
    /// their scores is its prediction, the logarithm of that, or its log odds, as the line of the base says.
    pub fn to_tables(&self) -> Result<Vec<Vec<String>>> {
        let cards = self.predictor().scorecards()?;
        let n_sides = cards
            .iter()
            .flat_map(|it| &it.tables)
            .map(|it| it.axes.len())
            .fold(1, usize::max);
        let line = |term: &str, mut fields: Vec<String>, output: &str, score: String| {
            fields.resize(FIELDS.len() * n_sides, String::new());
            [vec![term.into()], fields, vec![output.into(), score]].concat()
        };
        let header = ["", "_2"].map(|end| FIELDS.map(|name| format!("{name}{end}")));
        let mut all = vec![line("term", header.concat(), "output", "score".into())];
        let targets = Vec::from_iter(self.encoder().targets().map(|it| it.name().to_owned()));
        for card in &cards {
            for (j, &output) in card.outputs.iter().enumerate() {
                let (link, sign, output) = match self.labels() {
                    [] if card.has_log_link => ("log mean", 1.0, &targets[output]),
                    [] => ("mean", 1.0, &targets[output]),
                    [first, _] if self.positive() == Some(first) => ("log odds", -1.0, first),
                    [_, second] => ("log odds", 1.0, second),
                    labels => ("logit", 1.0, &labels[output]),
                };
                let score = |score: f64| tidy(sign * score).to_string();
                all.push(line(
                    "(base)",
                    vec![String::new(), link.into()],
                    output,
                    score(card.base[j]),
                ));
                for table in &card.tables {
                    let sides = table
                        .axes
                        .iter()
                        .map(|(subject, axis)| self.side(*subject, axis));
                    let sides = sides.collect::<Result<Vec<_>>>()?;
                    let term = Vec::from_iter(sides.iter().map(|it| &*it.term)).join(" × ");
                    let lines = lines(&sides, table).into_iter();
                    all.extend(lines.map(|(cell, fields)| {
                        line(&term, fields, output, score(table.scores[(cell, j)]))
                    }));
                }
            }
        }
        Ok(all)
    }

    fn side(&self, subject: Subject, axis: &Axis) -> Result<Side> {
        let is_own = |(_, (field, at)): &(_, (Field, usize))| match subject {
            Subject::Value(own) | Subject::Cycle(own, _) => !field.is_sparse() && *at == own,
            Subject::Entry(own) => {
                field.is_sparse() && (*at..at + field.n_inputs()).contains(&(own as usize))
            }
        };
        let found = (self
            .encoder()
            .inputs()
            .zip(self.encoder().schema().places()))
        .find(is_own);
        let ((column, _), place) =
            found.ok_or(Error::Options("the tables do not fit the columns".into()))?;
        Ok(Side::new(column, place, subject, axis))
    }
}
