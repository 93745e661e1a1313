//! What a fit notices in its rows that may spoil the model, and that the user should know.

mod dependence;
mod groups;
mod leaks;
mod likeness;

use linalg_core::parallel::Parallel;
use records::{Constraint, Field, Schema};

use super::Task;
use super::copies;
use super::outliers::Slips;
use super::sample::Sample;
pub(crate) use dependence::find as find_dependence;
use elm::scaling::Column;
pub(crate) use groups::find as find_group_effect;
pub(crate) use likeness::{Likeness, in_order};

/// What a fit noticed in the rows that may spoil it.
#[derive(Clone, Debug, PartialEq)]
pub enum Caution {
    /// The first input of a column, and its value that is farthest from the rest.
    WildInput(usize, f64),
    /// Rows that were left out for their target.
    Slips(Slips),
    /// The group, which is not an input, explains this share of the target that the model does not.
    GroupEffect(f64),
    /// The first input of a column that alone explains this share of the target.
    GivesAway(usize, f64),
    /// The id that was left out explains this share of the target.
    TellingId(f64),
    /// The first input of a column whose rows of one value are alike in the target, and whether they
    /// also share the value of another column, as the rows of one person do.
    Subjects(usize, bool),
    /// The held-out errors of neighbouring rows have this correlation: in the file's order, or in that
    /// of the date with this first input.
    Neighbours(Option<usize>, f64),
    /// The target and an input both wander from each row to the next.
    Series,
    /// The rows are in the order of the date with this first input, and the target moves with it.
    Trend(usize),
    /// Only one class has any weight.
    OneClass,

    /// So many rows were left out, since they lack one of the targets and the fit needs all.
    Incomplete(usize),
    /// The time limit came before the end.
    OutOfTime {
        /// The learners that it hurried or stopped.
        cut_short: Vec<&'static str>,
        /// The learners and the steps that were not done.
        left_out: Vec<&'static str>,
    },
    /// It was fitted like a default model, without that model's rules.
    SmoothAlone,
    /// The least that the fit holds is this many bytes, which is more than its budget.
    Memory(usize),
}

/// The rows that are looked at.
const MOST_ROWS: usize = 50_000;

pub(crate) fn find(sample: &Sample, constraints: &[Constraint]) -> Vec<Caution> {
    let rows = sample
        .records
        .select(&super::rows::spread(sample.len(), MOST_ROWS));
    let farthest = |at: usize, special: &[f64]| {
        let known = rows
            .values
            .view()
            .col(at)
            .enumerate()
            .filter(|cell| !cell.1.is_nan() && !special.contains(&cell.1));
        let (values, weights): (Vec<f64>, Vec<f64>) =
            known.map(|(i, value)| (value, rows.weight(i))).unzip();
        let total: f64 = weights.iter().sum();
        let shares: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        values
            .first()
            .and_then(|_| Column::tamed(&values, &shares))
            .map(|tamed| tamed.1)
    };
    let numbers = places(&sample.schema)
        .into_iter()
        .enumerate()
        .filter(|(_, (_, place))| matches!(place.0, Field::Number { .. }));
    let special = |field: usize| constraints.get(field).map_or(&[][..], |it| &it.special);
    let mut cautions: Vec<_> = numbers
        .par_map(|(field, (input, (_, at)))| {
            Some(Caution::WildInput(input, farthest(at, special(field))?))
        })
        .flatten()
        .collect();
    cautions.extend(sample.slips.iter().copied().map(Caution::Slips));
    if sample.task == Task::Classify
        && sample
            .tallies
            .iter()
            .filter(|tally| tally.total > 0.0)
            .count()
            == 1
    {
        cautions.push(Caution::OneClass);
    }
    // So few rows are held in another order, and show nothing.
    if copies::has_more_distinct(&rows, super::sample::FEW_DISTINCT) {
        cautions.extend(leaks::find(sample));
    }
    cautions
}

/// Each field's first input, and the field with its place in records.
fn places(schema: &Schema) -> Vec<(usize, (Field, usize))> {
    let mut inputs = 0;
    let with_first_input = |place: (Field, usize)| {
        inputs += place.0.n_inputs();
        (inputs - place.0.n_inputs(), place)
    };
    schema.places().map(with_first_input).collect()
}
