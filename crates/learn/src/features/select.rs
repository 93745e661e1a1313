//! Finds the keys whose rows share something that a few rules have missed.

use linalg_core::parallel::Parallel;

use super::effects::{Candidate, cross_fit};
use super::key::Column;
use super::residuals::Residuals;

/// The columns that are tried in pairs.
const PAIRED: usize = 8;
/// Rules tell fewer values apart by themselves.
const LEAST_CODES: usize = 100;
const MOST_KEYS: usize = 10;
/// A key must gain so many rows' variance, which chance does not, and this share of all there is.
const LEAST_ROWS_GAINED: f64 = 10.0;
const LEAST_SHARE_GAINED: f64 = 0.003;

/// `columns` come with the most important first.
pub(super) fn keys(columns: &[Column], parts: &[u32], residuals: &Residuals) -> Vec<Candidate> {
    let least =
        residuals.variance() * LEAST_ROWS_GAINED.max(LEAST_SHARE_GAINED * parts.len() as f64);
    let single = |Column { part, coded, .. }: &Column| {
        Candidate::new(vec![part.clone()], coded.clone(), parts, residuals)
    };
    let mut found: Vec<Candidate> = columns.iter().par_map(single).collect();

    let mut paired: Vec<usize> = (0..columns.len()).collect();
    // Numbers that are finer than the bins, and show nothing alone, are measurements and not codes.
    paired.retain(|&at| {
        columns[at].is_category || columns[at].part.len() <= 255 || found[at].gain > least
    });
    paired.sort_by_key(|&at| found[at].gain <= least);
    paired.truncate(PAIRED);
    let pairs: Vec<(usize, usize)> = (paired.iter().enumerate())
        .flat_map(|(at, &a)| paired[..at].iter().map(move |&b| (a, b)))
        .filter(|&(a, b)| columns[a].part.at != columns[b].part.at)
        .collect();
    let pair = |&(a, b): &(usize, usize)| {
        let key = vec![columns[a].part.clone(), columns[b].part.clone()];
        let pair = Candidate::new(
            key,
            columns[a].coded.pair(&columns[b].coded, parts)?,
            parts,
            residuals,
        );
        // A pair also holds the effects of its two columns, and must add to them.
        (pair.gain > least + found[a].gain.max(found[b].gain).max(0.0)).then_some(pair)
    };
    let pairs: Vec<Candidate> = pairs.iter().par_map(pair).flatten().collect();
    found.extend(pairs);
    found.retain(|key| key.gain > least && key.coded.codes.len() >= LEAST_CODES);

    greedily(found, parts, residuals, least, MOST_KEYS, 1.0)
}

/// At most `most` of the keys that gain over `least`, each after a `share` of the effects of those before it is taken off.
pub(super) fn greedily(
    found: Vec<Candidate>,
    parts: &[u32],
    residuals: &Residuals,
    least: f64,
    most: usize,
    share: f64,
) -> Vec<Candidate> {
    let again =
        |key: Candidate, left: &Residuals| Candidate::new(key.parts, key.coded, parts, left);
    let explain = |key: &Candidate, left: &mut Residuals| {
        left.subtract(
            share,
            &cross_fit(std::slice::from_ref(key), parts, left)[0].1,
        );
    };
    residuals
        .clone()
        .take_best(found, |key| key.gain, (least, most), again, explain)
}
