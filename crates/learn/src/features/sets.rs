//! Finds sets of columns whose rows share something that a few rules have missed.

use std::collections::HashSet;

use linalg_core::parallel::Parallel;

use super::effects::Candidate;
use super::key::Column;
use super::residuals::Residuals;
use super::select::greedily;

/// The columns that are tried in pairs.
const PAIRED: usize = 12;
/// The larger sets that are tried, and the most rows that they may read in all.
const MOST_TRIED: usize = 400;
const MOST_READ: usize = 4_000_000;
/// One more column must multiply a set's gain by this.
const LEAST_GROWTH: f64 = 1.05;
/// A set must gain so many rows' variance: alone, and beside those that were taken before it.
const LEAST_ROWS_GAINED: [f64; 2] = [8.0, 3.0];
/// The share of a set's effects that is no longer there for the next. Noisy means gain from overlap.
const EXPLAINED: f64 = 0.15;
/// The statistics of a row, and the numbers that are stored, of all sets.
const MOST_STATISTICS: usize = 32;
const MOST_STORED: usize = 400_000;

/// `columns` come with the most important first.
pub(super) fn select(columns: &[Column], parts: &[u32], residuals: &Residuals) -> Vec<Candidate> {
    let with = |set: &Candidate, column: &Column| {
        let key = [&set.parts[..], std::slice::from_ref(&column.part)].concat();
        let coded = set.coded.pair(&column.coded, parts)?;
        Some(Candidate::new(key, coded, parts, residuals))
    };
    let mut tried = HashSet::new();
    let mut is_new = |set: &Candidate, column: &Column| {
        let mut all = Vec::from_iter(set.parts.iter().chain([&column.part]).map(|it| it.at));
        all.sort_unstable();
        all.dedup();
        all.len() > set.parts.len() && tried.insert(all)
    };
    let (mut open, paired) = (Vec::new(), &columns[..columns.len().min(PAIRED)]);
    for Column { part, coded, .. } in paired {
        let single = Candidate::new(vec![part.clone()], coded.clone(), parts, residuals);
        let others = paired.iter().filter(|it| is_new(&single, it));
        open.extend(others.par_map(|it| with(&single, it)).flatten());
    }

    // The best set that has not had its turn gains one more column.
    let (mut found, by_gain) = (Vec::new(), |a: &Candidate, b: &Candidate| {
        a.gain.total_cmp(&b.gain)
    });
    for _ in 0..(MOST_READ / parts.len()).min(MOST_TRIED) / columns.len().max(1) {
        open.sort_by(by_gain);
        let Some(best) = open.pop() else { break };
        let others = columns.iter().filter(|it| is_new(&best, it));
        let larger = others
            .par_map(|it| with(&best, it))
            .flatten()
            .max_by(by_gain);
        open.extend(larger.filter(|it| it.gain > LEAST_GROWTH * best.gain.max(0.0)));
        found.push(best);
    }
    found.append(&mut open);

    let [alone, beside] = LEAST_ROWS_GAINED.map(|rows| rows * residuals.variance());
    found.retain(|set| set.gain > alone);
    let most = MOST_STATISTICS / residuals.width();
    let (mut taken, mut stored) = (
        greedily(found, parts, residuals, beside, most, EXPLAINED),
        0,
    );
    taken.retain(|set| {
        stored += set.coded.codes.len() * (1 + residuals.width());
        stored += set.parts.iter().map(|part| part.len()).sum::<usize>();
        stored <= MOST_STORED
    });
    taken
}
