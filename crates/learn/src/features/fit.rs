//! Learns the features that read the targets, from the training rows of one fold.

use forest::{Binned, Bins, Forest, Targets};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, Observer};
use records::Records;

use super::effects::{Candidate, PARTS, cross_fit};
use super::key::{Column, NONE, Part, Table, columns};
use super::plain::INDICATED_ROWS;
use super::residuals::Residuals;
use super::terms::Terms;
use super::{Feature, Features, Whole, constructed, select, sets, wholes};
use crate::{Params, Result, Splitter};

/// The statistics of one key, and of the sparse entries, when there are more scores than that.
pub(super) const KEY_WIDTH: usize = 3;
const TERMS_WIDTH: usize = 24;
/// A category with no more levels than this is put in the order of their means, with no cross-fitting,
/// since its levels are few and those with too few rows to hide one target are left at 0.
const ORDERED_LEVELS: usize = 16;
const ORDERED_ROWS: usize = 20;
/// The most columns that are tried as keys.
pub(super) const MOST_COLUMNS: usize = 24;
/// The sparse positions that rules can test, by the cells that they take, and those that smooth neurons read.
const ENTRY_CELLS: usize = 8_000_000;
const MOST_ENTRIES: usize = 256;
const SMOOTH_ENTRIES: usize = 32;
/// The levels, of all columns, past which those of little use get no input of the smooth neurons.
const SMOOTH_LEVELS: usize = 96;
/// Added to each gain over the mean gain, since the smooth neurons may find what rules did not.
const LEAST_GAIN: f64 = 0.02;

/// The kinds of feature that are searched for among many candidates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sought {
    pub keys: bool,
    pub constructed: bool,
    pub sets: bool,
}

/// Features, with the statistics that their own training rows get.
#[derive(Clone)]
pub(crate) struct Fitted {
    pub features: Features,
    /// A block of columns for each table, and then for the terms.
    pub statistics: Vec<Matrix>,
    /// For each smooth feature, a factor that favours the columns which a few rules found of use.
    pub stretches: Vec<f64>,
    /// What is cut into pieces.
    pub wholes: Vec<Whole>,
    /// The kinds of which it has any.
    pub found: Sought,
}

/// What the training rows show. It serves the features with each kind that was sought, and without.
pub(crate) struct Groundwork<'a> {
    pub records: &'a Records,
    pub targets: Targets,
    fitted: Fitted,
    parts: Vec<u32>,
    /// Of a few rules.
    scores: Vec<f32>,
    gains: Vec<f64>,
    keys: Vec<Candidate>,
    constructed: Vec<Feature>,
    sets: Vec<(Table, Matrix)>,
}

impl<'a> Groundwork<'a> {
    pub(crate) fn new(
        plain: &Features,
        records: &'a Records,
        targets: Targets,
        sought: Sought,
        splitter: &Splitter,
        params: &Params,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let mut fitted = Fitted {
            features: plain.clone(),
            statistics: Vec::new(),
            stretches: Vec::new(),
            wholes: Vec::new(),
            found: Sought::default(),
        };
        let mut columns = columns(&plain.schema, records);
        let parts = splitter.parts(PARTS);
        let constant: Vec<f32> = targets
            .constant()
            .into_iter()
            .map(|score| score as f32)
            .collect();
        let constant = constant.repeat(parts.len());
        let centred = Residuals::new(&targets, &constant, KEY_WIDTH)?;
        let categories = columns
            .iter()
            .filter(|column| column.is_category && column.part.len() > 2);
        let (few, many): (Vec<_>, Vec<_>) =
            categories.partition(|column| column.part.len() <= ORDERED_LEVELS);
        few.into_iter()
            .for_each(|column| fitted.add_order(column, &centred));

        // Effects are sought in what a few rules leave, so that they hold what is a key's own.
        let (scores, gains, constructed) = if plain.rules.is_empty() {
            (constant, Vec::new(), Vec::new())
        } else {
            let all = &fitted.features;
            let x = all.matrix(&all.rules, records, Some(&fitted.statistics));
            let binned = Binned::new(&Bins::fit(x.view(), 64), &all.levels, x.view())?;
            let (scores, gains) = fitted.first_rules(&binned, &targets, params, observer)?;
            let constructed = match sought.constructed {
                true => {
                    constructed::select(all, &x, (&binned, &targets), &gains, &parts, observer)?
                }
                false => Vec::new(),
            };
            (scores, gains, constructed)
        };
        let mean = |key: Vec<Part>, coded| {
            let key = Candidate::new(key, coded, &parts, &centred);
            cross_fit(&[key], &parts, &centred)
        };
        let means = many
            .iter()
            .par_map(|it| mean(vec![it.part.clone()], it.coded.clone()));
        for (table, own) in means.flatten() {
            fitted.add_table(table, own);
        }

        columns.retain(|column| plain.restraint.is_free(column.part.at));
        linalg_core::sort_by(&mut columns, |it| -gains[it.part.at]);
        columns.truncate(MOST_COLUMNS);
        let residuals = Residuals::new(&targets, &scores, KEY_WIDTH)?;
        let among = |is_sought: bool| &columns[..columns.len() * usize::from(is_sought)];
        let keys = select::keys(among(sought.keys), &parts, &residuals);
        let sets = sets::select(among(sought.sets), &parts, &residuals).into_iter();
        let sets = sets
            .par_map(|set| mean(set.parts, set.coded))
            .flatten()
            .collect();
        Ok(Self {
            records,
            targets,
            fitted,
            parts,
            scores,
            gains,
            keys,
            constructed,
            sets,
        })
    }

    /// The features, with those of the `wanted` kinds that were found.
    pub(crate) fn fitted(&self, wanted: Sought) -> Result<Fitted> {
        fn kept<T>(all: &[T], is_wanted: bool) -> &[T] {
            if is_wanted { all } else { &[] }
        }
        let (mut fitted, parts) = (self.fitted.clone(), &self.parts);
        let (keys, sets) = (kept(&self.keys, wanted.keys), kept(&self.sets, wanted.sets));
        let constructed = kept(&self.constructed, wanted.constructed);
        fitted.found = Sought {
            keys: !keys.is_empty(),
            constructed: !constructed.is_empty(),
            sets: !sets.is_empty(),
        };
        let residuals = Residuals::new(&self.targets, &self.scores, KEY_WIDTH)?;
        let effects = cross_fit(keys, parts, &residuals).into_iter();
        let starts: Vec<usize> = effects
            .map(|(table, own)| fitted.add_table(table, own))
            .collect();
        for j in (0..residuals.width()).filter(|_| starts.len() > 1) {
            fitted.features.add(Feature::Statistics(
                starts.iter().map(|start| start + j).collect(),
            ));
        }
        let mut means = Vec::new();
        for (table, own) in sets {
            fitted.features.tables.push(table.clone());
            means.extend(fitted.add_statistics(own.clone()));
        }
        if fitted.features.schema.n_sparse() > 0 {
            let residuals = Residuals::new(&self.targets, &self.scores, TERMS_WIDTH)?;
            fitted.add_terms(self.records, parts, &residuals);
        }
        fitted.features.rules.extend_from_slice(constructed);
        fitted.wholes = wholes::list(
            &fitted.features,
            constructed,
            means,
            &self.gains,
            self.records,
        );
        fitted.weigh(&self.gains);
        Ok(fitted)
    }
}

impl Fitted {
    /// These `features` of some `rows` of the `records` that it was fitted on.
    pub(crate) fn own(&self, features: &[Feature], records: &Records, rows: &[usize]) -> Matrix {
        let blocks = self.statistics.iter();
        let statistics = Vec::from_iter(blocks.map(|block| block.view().select_rows(rows)));
        (self.features).matrix(features, &records.select(rows), Some(&statistics))
    }

    /// Stretches each smooth feature by the root of its column's gain. Of very many, the levels of the least useful columns go.
    fn weigh(&mut self, gains: &[f64]) {
        let mean = gains.iter().sum::<f64>() / gains.len() as f64;
        let stretch = |feature: &Feature| {
            feature
                .value()
                .filter(|_| mean > 0.0)
                .map_or(1.0, |at| (gains[at] / mean + LEAST_GAIN).sqrt())
        };
        let smooth = &mut self.features.smooth;
        let is_level = |feature: &Feature| matches!(feature, Feature::Level { .. });
        let mut of_levels: Vec<f64> = smooth
            .iter()
            .filter(|feature| is_level(feature))
            .map(stretch)
            .collect();
        linalg_core::sort_by(&mut of_levels, |it| -*it);
        // With no gain at all the levels tie, and dropping them could leave no input.
        let least = of_levels
            .get(SMOOTH_LEVELS)
            .filter(|_| mean > 0.0)
            .map_or(0.0, |&first_out| first_out.min(1.0));
        smooth.retain(|feature| !is_level(feature) || stretch(feature) > least);
        self.stretches = smooth.iter().map(stretch).collect();
    }

    /// The scores of a small forest on the features so far, and the gain of each value.
    fn first_rules(
        &self,
        binned: &Binned,
        targets: &Targets,
        params: &Params,
        observer: &dyn Observer,
    ) -> Result<(Vec<f32>, Vec<f64>)> {
        let leaves = (binned.n_rows() / 200).clamp(4, 24);
        let trees = params.budget().for_side_work(30);
        let params = Forest::params()
            .trees(trees)
            .leaves(leaves)
            .rate(6.0 / trees as f64)
            .least_rows(20.0)
            .seed(params.seed);
        let growth = params.grow((binned, targets), observer)?;
        let mut gains = vec![0.0; self.features.schema.n_values()];
        for (feature, gain) in self.features.rules.iter().zip(growth.forest().gains()) {
            feature.value().into_iter().for_each(|at| gains[at] += gain);
        }
        Ok((growth.scores().to_vec(), gains))
    }

    fn add_order(&mut self, column: &Column, centred: &Residuals) {
        let mut sums = vec![(0.0, 1.0, 0); column.part.len()];
        for (i, &code) in column
            .coded
            .rows
            .iter()
            .enumerate()
            .filter(|row| *row.1 != NONE)
        {
            let sum = &mut sums[code as usize];
            *sum = (
                sum.0 + centred.pulls[(i, 0)],
                sum.1 + centred.weights[i],
                sum.2 + 1,
            );
        }
        let mean = |&(pull, weight, rows): &(f64, f64, usize)| {
            if rows < ORDERED_ROWS {
                0.0
            } else {
                (pull / weight) as f32
            }
        };
        let Part { at, values, .. } = &column.part;
        let mut numbers = vec![0.0; values.last().map_or(0, |&last| last as usize + 1)];
        values
            .iter()
            .zip(&sums)
            .for_each(|(&level, sums)| numbers[level as usize] = mean(sums));
        let missing = sums.get(values.len()).map_or(0.0, mean);
        self.features.rules.push(Feature::Lookup {
            at: *at,
            numbers,
            unseen: 0.0,
            missing,
        });
    }

    /// Gives a feature for each of `own`.
    fn add_statistics(&mut self, own: Matrix) -> Vec<Feature> {
        let start: usize = self.statistics.iter().map(Matrix::n_cols).sum();
        let positions = start..start + own.n_cols();
        self.statistics.push(own);
        positions.map(|at| Feature::Statistics(vec![at])).collect()
    }

    /// Makes each of its statistics a feature. Gives the position of the first.
    fn add_table(&mut self, table: Table, own: Matrix) -> usize {
        let start = self.features.n_statistics();
        self.features.tables.push(table);
        (self.add_statistics(own).into_iter()).for_each(|it| self.features.add(it));
        start
    }

    fn add_terms(&mut self, records: &Records, parts: &[u32], residuals: &Residuals) {
        let (terms, own) = Terms::cross_fit(&self.features.schema, records, parts, residuals);
        let is_kept = !self.features.restraint.is_additive;
        if is_kept {
            (self.add_statistics(own).into_iter()).for_each(|it| self.features.add(it));
        }
        let strengths = terms.strengths(records);
        let mut leading: Vec<usize> = (0..strengths.len()).collect();
        linalg_core::sort_by(&mut leading, |&it| -strengths[it]);
        leading.truncate((ENTRY_CELLS / parts.len()).min(MOST_ENTRIES));
        // With fewer rows, nothing holds the smooth neurons' slope along an input, and it would seem important.
        let mut counts = vec![0; strengths.len()];
        for &(position, _) in (0..records.n_rows()).flat_map(|i| records.sparse.row(i)) {
            counts[position as usize] += 1;
        }
        for (rank, position) in leading.into_iter().map(|at| at as u32).enumerate() {
            let is_term = terms
                .texts
                .iter()
                .any(|text| (text.0..text.1).contains(&position));
            self.features
                .rules
                .push(Feature::Entry { position, is_term });
            self.features.smooth.extend(
                (rank < SMOOTH_ENTRIES && !is_term && counts[position as usize] >= INDICATED_ROWS)
                    .then_some(Feature::Entry { position, is_term }),
            );
        }
        self.features.terms = is_kept.then_some(terms);
    }
}
