//! Levels that come after a model's first table. They follow its own, which so keep their positions.

use linalg_core::LEAST_AVERAGED;

use super::{Coding, Encoder, InputColumn, roles::group_hash};
use crate::{Result, error::counted, limits::MAX_LEVELS};

/// The rows of rare levels that are remembered.
const MOST_SIGHTINGS: usize = 1000;

impl InputColumn {
    /// A column whose rare levels are pooled has room for no more.
    pub(super) fn takes_levels(&self) -> bool {
        matches!(self.coding, Coding::Category { other: false, .. })
    }
}

impl Encoder {
    /// The same encoder with the commonest new levels of a table, up to `room` of them.
    ///
    /// A rarer level than [`LEAST_AVERAGED`] rows would put a row's own name into the model. So its
    /// rows are counted in `sightings`, as short hashes, until it has that many.
    pub fn with_new_levels(
        &self,
        survey: &super::Survey,
        room: usize,
        sightings: &mut Vec<u16>,
    ) -> Result<Self> {
        let mut found = Vec::new();
        let mut seen = foldhash::HashMap::<u16, usize>::default();
        sightings
            .iter()
            .for_each(|&hash| *seen.entry(hash).or_default() += 1);
        for (input, levels) in self.inputs.iter().zip(&survey.new_levels) {
            for (text, count) in levels.joined() {
                let hash = group_hash(&format!("{} {text}", input.col)) as u16;
                match count + seen.get(&hash).unwrap_or(&0) {
                    LEAST_AVERAGED.. => found.push((count, input.col, text)),
                    _ => sightings.extend(std::iter::repeat_n(hash, count)),
                }
            }
        }
        sightings.drain(..sightings.len().saturating_sub(MOST_SIGHTINGS));
        found.sort_by_key(|it| std::cmp::Reverse(it.0));
        self.with_levels(found.into_iter().take(room).map(|it| (it.1, it.2)))
    }

    /// The same encoder with the levels that only `other` has.
    pub fn with_levels_of(&self, other: &Self) -> Result<Self> {
        let pairs = self.inputs.iter().zip(&other.inputs);
        self.with_levels(pairs.flat_map(|(ours, theirs)| {
            let levels = theirs.coding.levels().iter();
            let new = levels.filter(|level| ours.texts.exact(level).is_none());
            new.map(|level| (ours.col, level.clone()))
        }))
    }

    fn with_levels(&self, more: impl Iterator<Item = (usize, String)>) -> Result<Self> {
        let mut stored = self.stored.clone();
        for (col, text) in more {
            let column = &mut stored.columns[col];
            if let Some(Coding::Category {
                levels,
                other: false,
                ..
            }) = &mut column.coding
                && levels.len() < MAX_LEVELS
            {
                levels.push(text);
                column.reason = counted(levels.len(), "level");
            }
        }
        stored.try_into()
    }

    /// For each of its inputs, that of `older`, which differs only in its levels. `None` for a level that it lacks.
    pub fn inputs_of_older(&self, older: &Self) -> Vec<Option<usize>> {
        let mut from = Vec::new();
        for (ours, theirs) in self.inputs.iter().zip(&older.inputs) {
            let levels = |input: &InputColumn| {
                input.coding.levels().len() * usize::from(input.takes_levels())
            };
            let position = |level: &String| Some(theirs.range.start + theirs.texts.exact(level)?);
            from.extend(ours.coding.levels()[..levels(ours)].iter().map(position));
            from.extend(theirs.range.clone().skip(levels(theirs)).map(Some));
        }
        from
    }

    /// Whether the two differ in no more than the order of their levels.
    pub fn is_like(&self, other: &Self) -> bool {
        let sorted = |encoder: &Self| {
            let mut stored = encoder.stored.clone();
            for column in &mut stored.columns {
                if let Some(Coding::Category { levels, .. }) = &mut column.coding {
                    levels.sort_unstable();
                }
            }
            stored
        };
        sorted(self) == sorted(other)
    }
}
