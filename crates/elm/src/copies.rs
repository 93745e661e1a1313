//! Rows that were copied, which a split must keep together, and rows that agree by chance, which it must not.
//!
//! Where chance makes rows agree in every cell, it also makes rows that agree in all cells but one. If
//! a share `f` of the rows have a row's value in that column, each such near miss stands for
//! `f / (1 - f)` twins. Copies have far more twins than that.

use foldhash::{HashMap, HashSet};
use linalg_core::parallel::Parallel;
use linalg_core::{Block, MatrixView};

/// A row is a copy if chance accounts for less than this share of its twins.
const CHANCE: f64 = 0.3;
/// A table has copies if this share of the rows that repeat are such.
const LEAST_SHARE: f64 = 0.25;
/// With fewer different rows there would be nothing to hold out.
const LEAST_DISTINCT: usize = 10;
/// Rows that recur this often on average, and unevenly, are all the rows that there can be.
const SATURATED: f64 = 6.0;
/// Fewer different rows than this may be a list of products, however finely they are measured.
const LEAST_MEASURED: usize = 50;
/// With fewer different rows, all are needed to tell the error on new ones.
const LEAST_RECURRING: usize = 200;

/// Rows to compare.
pub trait Cells: Sync {
    /// Their inputs.
    fn values(&self) -> MatrixView<'_>;

    /// Their targets.
    fn targets(&self) -> MatrixView<'_>;

    /// Any further inputs of one row, each with its place among those.
    fn others(&self, _row: usize) -> impl Iterator<Item = (usize, f64)> {
        std::iter::empty()
    }
}

impl Cells for Block<'_> {
    fn values(&self) -> MatrixView<'_> {
        self.x()
    }

    fn targets(&self) -> MatrixView<'_> {
        self.y()
    }
}

/// What is known of the copies in a table that has some.
#[derive(Clone, Debug)]
pub struct Copies {
    /// The hashes of the rows that repeat by chance.
    by_chance: HashSet<u64>,
    may_recur: bool,
}

/// The finaliser of SplitMix64.
fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

fn hash_of(place: usize, value: f64) -> u64 {
    mix(mix(place as u64 + 1) ^ (value + 0.0).to_bits())
}

fn hash_all(place: usize, values: impl Iterator<Item = (usize, f64)>) -> u64 {
    values.fold(0, |sum, (at, value)| {
        sum.wrapping_add(hash_of(place + at, value))
    })
}

/// The hash of a row's inputs is the sum of those of its cells, so that any one can be taken out.
fn inputs(table: &impl Cells, row: usize) -> u64 {
    let values = table.values();
    hash_all(0, values.row(row).enumerate())
        .wrapping_add(hash_all(values.n_cols(), table.others(row)))
}

fn targets(table: &impl Cells, row: usize) -> u64 {
    mix(hash_all(0, table.targets().row(row).enumerate()))
}

fn hash(table: &impl Cells, row: usize) -> u64 {
    inputs(table, row) ^ targets(table, row)
}

/// Whether there are more than `count` different rows.
pub fn has_more_distinct(table: &impl Cells, count: usize) -> bool {
    let mut seen = HashSet::default();
    (0..table.values().n_rows()).any(|i| seen.insert(hash(table, i)) && seen.len() > count)
}

fn of_each_row(n_rows: usize, hash: impl Fn(usize) -> u64 + Sync) -> Vec<u64> {
    const BAND: usize = 1024;
    let band = |start: usize| Vec::from_iter((start..n_rows.min(start + BAND)).map(&hash));
    (0..n_rows).step_by(BAND).par_map(band).flatten().collect()
}

/// For each of `rows`, how many of all `n_rows` have its key.
fn counts(rows: &[usize], n_rows: usize, key: impl Fn(usize) -> u64) -> Vec<f64> {
    let mut counts: HashMap<u64, f64> = rows.iter().map(|&i| (key(i), 0.0)).collect();
    for i in 0..n_rows {
        counts.entry(key(i)).and_modify(|count| *count += 1.0);
    }
    rows.iter().map(|&i| counts[&key(i)]).collect()
}

/// Whether two inputs are fractions that nearly every different row has its own of. There could be far more such rows.
fn are_measured(table: &impl Cells, n_distinct: usize) -> bool {
    let is_measured = |&at: &usize| {
        let fractions = table.values().col(at).filter(|value| value.fract() != 0.0);
        10 * fractions.map(f64::to_bits).collect::<HashSet<_>>().len() >= 8 * n_distinct
    };
    n_distinct >= LEAST_MEASURED
        && (0..table.values().n_cols())
            .filter(is_measured)
            .nth(1)
            .is_some()
}

impl Copies {
    /// `None` if no row repeats more than chance would have it.
    pub fn find(table: &impl Cells) -> Option<Self> {
        let (n_rows, n_values) = (table.values().n_rows(), table.values().n_cols());
        let inputs = of_each_row(n_rows, |i| inputs(table, i));
        let mut sorted = Vec::from_iter((0..n_rows).map(|i| (inputs[i] ^ targets(table, i), i)));
        sorted.sort_unstable();
        let mut runs = Vec::from_iter(sorted.chunk_by(|a, b| a.0 == b.0));
        let (n_distinct, mean) = (runs.len(), n_rows as f64 / runs.len() as f64);
        let variance = runs
            .iter()
            .map(|run| (run.len() as f64 - mean).powi(2))
            .sum::<f64>()
            / n_distinct as f64;
        runs.retain(|run| run.len() > 1);
        if runs.is_empty()
            || n_distinct < LEAST_DISTINCT
            || mean >= SATURATED && 2.0 * variance >= mean && !are_measured(table, n_distinct)
        {
            return None;
        }

        // The targets count as one more column.
        let rows = Vec::from_iter(runs.iter().map(|run| run[0].1));
        let alike = counts(&rows, n_rows, |i| inputs[i]);
        let chances = (0..=n_values).par_map(|at| {
            let is_input = at < n_values;
            let cell = |i| {
                if is_input {
                    hash_of(at, table.values()[(i, at)])
                } else {
                    targets(table, i)
                }
            };
            let near = counts(&rows, n_rows, |i| {
                inputs[i].wrapping_sub(if is_input { cell(i) } else { 0 })
            });
            let chance = |(k, same): (usize, f64)| {
                let (n_twins, n_exact) = (
                    runs[k].len() as f64 - 1.0,
                    if is_input {
                        alike[k]
                    } else {
                        runs[k].len() as f64
                    },
                );
                (near[k] - n_exact) * (same - 1.0) / (n_rows as f64 - same).max(1.0)
                    >= CHANCE * n_twins
            };
            Vec::from_iter(
                counts(&rows, n_rows, cell)
                    .into_iter()
                    .enumerate()
                    .map(chance),
            )
        });
        let by_chance: HashSet<u64> = chances
            .flat_map(|column| {
                runs.iter()
                    .zip(column)
                    .filter(|run| run.1)
                    .map(|run| run.0[0].0)
            })
            .collect();
        ((runs.len() - by_chance.len()) as f64 >= LEAST_SHARE * runs.len() as f64).then_some(Self {
            by_chance,
            may_recur: n_distinct >= LEAST_RECURRING && !are_measured(table, n_distinct),
        })
    }

    /// Whether the rows are many and coarse, as forms and test results are, so that later ones may repeat them too.
    pub fn may_recur(&self) -> bool {
        self.may_recur
    }

    /// A key for each row, which only its copies share. The first row is at position `start` of its table.
    pub fn keys(&self, table: &impl Cells, start: usize) -> Vec<u64> {
        let key = |i: usize| match hash(table, i) {
            hash if self.by_chance.contains(&hash) => hash ^ mix((start + i + 1) as u64),
            hash => hash,
        };
        of_each_row(table.values().n_rows(), key)
    }
}
