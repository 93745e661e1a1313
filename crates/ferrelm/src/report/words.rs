//! Numbers and names as the page writes them.

use super::page::clipped;
use crate::model::apart;

/// The longest name that fits a legend, or the head of a narrow column.
const SHORT_NAME: usize = 12;

/// With a comma between thousands.
pub(super) fn grouped(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

pub(super) fn rows(count: usize) -> String {
    format!(
        "{} row{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

pub(super) fn percent(share: f64) -> String {
    let [shown] = percents([share]);
    shown
}

/// With the decimals that it takes to tell them apart, and from all and none.
pub(super) fn percents<const N: usize>(shares: [f64; N]) -> [String; N] {
    let shown = |share: f64, decimals: usize| format!("{:.decimals$}%", 100.0 * share);
    let are_apart = |&decimals: &usize| {
        let is_apart =
            |a: f64, b: f64| (a - b).abs() < 1e-8 || shown(a, decimals) != shown(b, decimals);
        let known = || shares.into_iter().filter(|it| it.is_finite());
        known().all(|a| known().chain([0.0, 1.0]).all(|b| is_apart(a, b)))
    };
    let decimals = (1..7).find(are_apart).unwrap_or(7);
    shares.map(|share| {
        if share.is_finite() {
            shown(share, decimals)
        } else {
            "n/a".into()
        }
    })
}

pub(super) fn number(value: f64) -> String {
    apart(&[value]).concat()
}

/// With the digits that it takes to tell them apart.
pub(super) fn numbers<const N: usize>(values: [f64; N]) -> [String; N] {
    let mut shown = apart(&values).into_iter();
    values.map(|_| shown.next().unwrap_or_default())
}

/// Names for a place that has little room: themselves if all are short. Otherwise numbers, with a sentence that tells them.
pub(super) fn keyed<'a>(names: impl Iterator<Item = &'a String> + Clone) -> (Vec<String>, String) {
    if names.clone().all(|name| name.chars().count() <= SHORT_NAME) {
        return (names.cloned().collect(), String::new());
    }
    let keys = Vec::from_iter((1..=names.clone().count()).map(|k| format!("({k})")));
    let told = keys
        .iter()
        .zip(names)
        .map(|(key, name)| format!(" {key} is “{}”.", clipped(name)));
    let told = told.collect();
    (keys, told)
}
