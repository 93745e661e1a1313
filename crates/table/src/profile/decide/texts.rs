//! Columns of words: categories, identifiers and free text.

use linalg_core::LEAST_AVERAGED;

use super::{Decision, Evidence, Forced, MIN_EVIDENCE, left_out};
use crate::{
    Kind,
    encode::Coding,
    error::counted,
    profile::tally::Words,
    text::Lookup,
    words::{self, Splitter},
};

/// Terms of one column of free text, for a learner that takes them sparse, and for one that does not or for a list.
const MAX_TERMS: usize = 50_000;
const MAX_EXPANDED_TERMS: usize = 1_000;

impl Evidence<'_> {
    pub(super) fn terms(&self, words: &Words) -> Decision {
        let splitter = words
            .vocabulary
            .as_ref()
            .map_or(Splitter::Words, |it| it.splitter);
        let most = if self.plan.compact && splitter == Splitter::Words {
            MAX_TERMS
        } else {
            MAX_EXPANDED_TERMS
        };
        let terms = words
            .vocabulary
            .as_ref()
            .map(|vocabulary| vocabulary.terms(most))
            .unwrap_or_default();
        if terms.is_empty() {
            return left_out(Kind::Text, "no word occurs in three rows");
        }
        Decision {
            kind: Kind::Text,
            reason: match splitter {
                Splitter::Items(' ') => format!("as which of {} words it has", terms.len()),
                Splitter::Items(separator) => format!(
                    "as which of {} items it lists, between {separator:?}",
                    terms.len()
                ),
                _ => format!("as the counts of {} words and pairs of words", terms.len()),
            },
            coding: Some(Coding::Words { terms, splitter }),
        }
    }

    /// What parts the items, if the texts are lists: far fewer items than texts, each in several of them.
    pub(in crate::profile) fn separator(&self, kind: Kind) -> Option<char> {
        let words = self.tally.words.as_ref()?;
        let is_open = self.forced == Forced::Nothing
            && self.header.declared[self.col] != crate::header::Declared::Category;
        if !is_open
            || !matches!(
                kind,
                Kind::Category | Kind::Identifier | Kind::Text | Kind::Mixed
            )
            || self.are_misread_numbers(words)
            || 2 * words.dates.count > words.count
        {
            return None;
        }
        let mut levels = words.levels.by_count();
        let in_common_levels: usize = levels
            .iter()
            .map(|level| level.1)
            .filter(|&count| count >= LEAST_AVERAGED)
            .sum();
        levels.truncate(5_000);
        let lists_with = |&separator: &char| {
            if levels.len() < MIN_EVIDENCE
                || 3 * levels
                    .iter()
                    .filter(|level| level.0.contains(separator))
                    .count()
                    < levels.len()
            {
                return false;
            }
            let (mut texts_by_item, mut lengths) = (
                foldhash::HashMap::<String, usize>::default(),
                foldhash::HashSet::default(),
            );
            for (text, _) in &levels {
                let mut length = 0;
                Splitter::Items(separator).for_each_term(text, |item| {
                    *texts_by_item.entry(item.into()).or_default() += 1;
                    length += 1;
                });
                lengths.insert(length);
            }
            let n_uses: usize = texts_by_item.values().sum();
            // A word of every title, such as the prefix of a code, tells no row from another.
            let is_shared = |count: &&usize| (LEAST_AVERAGED..levels.len()).contains(*count);
            let n_shared: usize = texts_by_item.values().filter(is_shared).sum();
            match separator {
                // Short titles, unless they repeat enough to be levels.
                ' ' => {
                    self.plan.compact
                        && kind != Kind::Text
                        && kind != Kind::Mixed
                        && 2 * in_common_levels < words.levels.n_counted
                        && 3 * n_shared >= n_uses
                }
                // A fixed number of parts, as in `Portland, OR`, makes a name.
                _ => {
                    lengths.len() > 1
                        && texts_by_item.len() < levels.len()
                        && 10 * n_shared >= 7 * n_uses
                }
            }
        };
        [';', '|', ',', ' '].into_iter().find(lists_with)
    }

    pub(super) fn text(&self, words: &Words) -> Decision {
        let levels = words.levels.by_count();
        let n_words: usize = levels.iter().map(|(text, _)| words::count(text)).sum();
        let is_prose = n_words >= 4 * levels.len();
        let n_single = levels.iter().filter(|(_, count)| *count == 1).count();
        let has_evidence = words.levels.n_counted >= MIN_EVIDENCE && levels.len() > 5;
        let is_distinct = levels.is_empty()
            || has_evidence && words.levels.mostly_distinct() && !words.levels.many_repeat();
        let is_constant = levels.len() == 1 && self.tally.missing == 0 && !words.levels.overflowed;
        if is_constant && !self.plan.more_to_come {
            left_out(Kind::Constant, "the same in every row")
        } else if is_prose && (is_distinct || has_evidence && 3 * n_single >= levels.len()) {
            left_out(Kind::Text, "phrases that seldom repeat")
        } else if is_distinct {
            left_out(Kind::Identifier, "most values occur once")
        } else {
            self.category(words)
        }
    }

    /// `None` unless the column is an ordered category, whose order has each of its levels once.
    pub(super) fn ranks(&self, words: &Words) -> Option<Decision> {
        let (levels, seen) = (self.header.orders.get(&self.col)?, &words.levels.counts);
        let known = Lookup::new(levels);
        let is_whole = seen
            .keys()
            .all(|it| known.exact(it).or(known.find(it)).is_some());
        (is_whole && known.len() == levels.len() && !words.levels.overflowed).then(|| Decision {
            kind: Kind::Category,
            reason: format!(
                "{} in order, as their ranks",
                counted(levels.len(), "level")
            ),
            coding: Some(Coding::Ranks {
                levels: levels.clone(),
                flag: self.tally.missing > 0,
            }),
        })
    }

    pub(super) fn category(&self, words: &Words) -> Decision {
        let mut counts = words.levels.by_count();
        let mut reason = counted(counts.len(), "level");
        // A rarer level would put a row's own name, and its target, into the model.
        let n_common = counts.partition_point(|level| level.1 >= LEAST_AVERAGED);
        let n_rare = counts.split_off(n_common).len();
        if counts.is_empty() {
            return left_out(Kind::Category, "no level has three rows");
        }
        let mut levels: Vec<String> = counts
            .iter()
            .take(self.plan.max_levels)
            .map(|(text, _)| (*text).into())
            .collect();
        levels.sort_unstable();
        let other = words.levels.overflowed || levels.len() < counts.len();
        if other {
            let more = if words.levels.overflowed {
                " or more"
            } else {
                ""
            };
            reason = format!(
                "{reason}{more}; the {} most frequent are kept, and the rest are pooled",
                levels.len()
            );
        } else if n_rare > 0 {
            reason = format!("{reason}; {n_rare} with under three rows count as unseen");
        }
        Decision {
            kind: Kind::Category,
            reason,
            coding: Some(Coding::Category {
                levels,
                other,
                flag: self.tally.missing > 0,
            }),
        }
    }
}
