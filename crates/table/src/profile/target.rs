//! Decides whether a target is classes or numbers.

use super::{counts, decide::Evidence, tally::Tally};
use crate::{
    Place, Result, Task, advice,
    advice::Setting,
    encode::sort_labels,
    error::{counted, quoted},
    header::Declared,
    limits,
    text::Lookup,
};

/// Whole numbers with no more different values than this are taken as classes.
const MAX_NUMERIC_CLASSES: usize = 20;

pub(super) struct TargetDecision {
    pub(super) task: Task,
    pub(super) labels: Vec<String>,
    pub(super) reason: String,
}

pub(super) fn too_many_classes(place: &Place) -> crate::Error {
    place.limit(
        format!(
            "the target has more than {} different values, which is the limit on classes",
            limits::CLASSES
        ),
        advice!["pass {} if it is a quantity", Setting::Task.to(Task::Regress); "name another column with {}", Setting::Target],
    )
}

/// Whether the rows so far already show more classes than the limit.
pub(super) fn is_hopeless(tally: &Tally, task: Option<Task>) -> bool {
    let are_classes = task.map_or(tally.n_words() > tally.numbers.count, |task| {
        task == Task::Classify
    });
    are_classes
        && tally
            .words
            .as_ref()
            .is_some_and(|words| words.levels.overflowed)
}

/// Whether placeholders such as `-` in a target of numbers are gaps. Many of them, among a few
/// whole numbers, are a class.
pub(super) fn has_gaps(tally: &Tally) -> bool {
    let Some(words) = tally.words.as_ref().filter(|words| words.placeholders > 0) else {
        return false;
    };
    let (numbers, n_odd) = (&tally.numbers, words.placeholders);
    let is_class = words.levels.counts.len() <= MAX_NUMERIC_CLASSES
        && numbers.all_whole
        && n_odd >= 3
        && 9 * n_odd >= numbers.count;
    words.count == 0 && numbers.count > 0 && !is_class
}

pub(super) fn decide(evidence: &Evidence<'_>, asked: Option<Task>) -> Result<TargetDecision> {
    let (tally, numbers) = (evidence.tally, &evidence.tally.numbers);
    let name = &evidence.header.names()[evidence.col];
    let place = evidence.header.place.in_column(name);
    let no_words = Box::default();
    let words = tally.words.as_ref().unwrap_or(&no_words);
    let levels = words.levels.by_count();
    let n_rows = numbers.count + words.count + words.placeholders;
    if n_rows == 0 {
        return Err(place.invalid(
            "this target is empty in every row",
            advice!["leave it out of {}", Setting::Target],
        ));
    }
    let n_odd = words.count + words.placeholders;
    let is_declared = evidence.header.declared[evidence.col] == Declared::Category;
    let are_few = levels.len() <= MAX_NUMERIC_CLASSES && !words.levels.overflowed;
    let are_misread = levels.len() > MAX_NUMERIC_CLASSES && evidence.are_misread_numbers(words);
    let (task, why) = match asked {
        Some(task) => (task, "as asked"),
        None if is_declared => (Task::Classify, "it is declared as categories"),
        None if n_odd >= numbers.count && !are_misread
            || are_few && n_odd >= 3 && 10 * n_odd >= n_rows =>
        {
            (Task::Classify, "it holds text")
        }
        None if numbers.all_whole && are_few && 2 * levels.len() <= n_rows.max(4) && n_odd == 0 => {
            match counts::look_like_a_count(&levels) && !counts::names_classes(name) {
                true => (Task::Regress, "it holds counts"),
                false => (Task::Classify, "it holds a few whole numbers"),
            }
        }
        None if numbers.all_whole => (Task::Regress, "it holds many different numbers"),
        None => (Task::Regress, "it holds fractions"),
    };
    if task == Task::Regress {
        if words.count > 0 {
            return Err(
                evidence.stray_word(words, advice!["pass {}", Setting::Task.to(Task::Classify)])
            );
        }
        return Ok(TargetDecision {
            task,
            labels: Vec::new(),
            reason: format!("numbers ({why})"),
        });
    }
    if words.levels.overflowed || levels.len() > limits::CLASSES {
        return Err(too_many_classes(&place));
    }
    if let Some(labels) = &evidence.plan.labels {
        crate::encode::refuse_respellings(labels)?;
        let given = Lookup::new(labels);
        return match levels.iter().find(|(label, _)| given.find(label).is_none()) {
            Some((label, _)) => Err(place.invalid(
                format!("{} is not among the classes that were given", quoted(label)),
                "add it to them, or remove its rows",
            )),
            None => Ok(TargetDecision {
                task,
                labels: labels.clone(),
                reason: format!("{} classes (as given)", labels.len()),
            }),
        };
    }
    if words.levels.mostly_distinct() && levels.len() > if asked.is_some() { 1_000 } else { 50 } {
        return Err(place.limit(
            format!("the target has {} different values in {}, like an identifier or a quantity and not like classes", levels.len(), counted(n_rows, "row")),
            advice!["name another column with {}", Setting::Target; "pass {} if it is a quantity", Setting::Task.to(Task::Regress)],
        ));
    }
    if let [(only, _)] = levels.as_slice() {
        return Err(place.invalid(
            format!("the target has only one class, {}", quoted(only)),
            advice!["add rows of another class"; "name another column with {}", Setting::Target],
        ));
    }
    let mut labels: Vec<String> = levels.iter().map(|(label, _)| (*label).into()).collect();
    sort_labels(&mut labels);
    Ok(TargetDecision {
        task,
        reason: format!("{} classes ({why})", labels.len()),
        labels,
    })
}
