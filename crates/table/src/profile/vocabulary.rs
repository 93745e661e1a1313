//! Chooses the terms of a column of free text, in bounded memory.

use linalg_core::LEAST_AVERAGED;

use crate::words::Splitter;

/// Terms counted at once, over all columns.
const MAX_COUNTED: usize = 400_000;

/// Anything longer is a link or a code.
const MAX_TERM_BYTES: usize = 64;

#[derive(Debug)]
pub(super) struct Vocabulary {
    /// For each term, the number of rows that have it and the last of them.
    counts: foldhash::HashMap<Box<str>, (u32, u32)>,
    pub(super) splitter: Splitter,
    row: u32,
    room: usize,
}

impl Vocabulary {
    /// One of `n_columns` that share the memory.
    pub(super) fn new(splitter: Splitter, n_columns: usize) -> Self {
        Self {
            splitter,
            counts: Default::default(),
            row: 0,
            room: (MAX_COUNTED / n_columns).max(1_000),
        }
    }

    pub(super) fn add(&mut self, text: &str) {
        self.row = self.row.wrapping_add(1);
        self.splitter
            .for_each_term(text, |term| match self.counts.get_mut(term) {
                Some((rows, last)) => {
                    *rows = rows.saturating_add(u32::from(*last != self.row));
                    *last = self.row;
                }
                None if term.len() <= MAX_TERM_BYTES => {
                    self.counts.insert(term.into(), (1, self.row));
                    if self.counts.len() > self.room {
                        self.forget_rare();
                    }
                }
                None => {}
            });
    }

    /// Drops the rarer half or more. It goes by count alone, so the order of the map cannot matter.
    fn forget_rare(&mut self) {
        let mut counts: Vec<u32> = self.counts.values().map(|count| count.0).collect();
        let median = *counts.select_nth_unstable(self.room / 2).1;
        self.counts.retain(|_, count| count.0 > median);
    }

    /// Up to `most` of the commonest words and pairs that a few rows share, in order of text.
    pub(super) fn terms(&self, most: usize) -> Vec<String> {
        let counted = self.counts.iter().map(|(term, count)| (count.0, &**term));
        let mut terms: Vec<_> = counted
            .filter(|(rows, _)| *rows as usize >= LEAST_AVERAGED)
            .collect();
        terms.sort_unstable_by(|a, b| b.0.cmp(&a.0).then(a.1.cmp(b.1)));
        let mut terms: Vec<String> = terms
            .iter()
            .take(most)
            .map(|(_, term)| (*term).into())
            .collect();
        terms.sort_unstable();
        terms
    }
}
