//! How well the probability of one class puts its rows above the others.

/// The rows that a threshold picks out: those with that probability or more.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cut {
    /// The probability.
    pub threshold: f64,
    /// The number of rows picked.
    pub n_rows: usize,
    /// The share of them that are of the class. NaN if there are none.
    pub precision: f64,
    /// The share of the class that is among them.
    pub recall: f64,
    /// The share of the other rows that is among them.
    pub false_alarms: f64,
}

/// About a tenth of the rows, by their prediction. Rows with the same prediction stay together.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Decile {
    /// Their number.
    pub rows: usize,
    /// Their mean prediction.
    pub predicted: f64,
    /// Their mean actual value, or the share of them that are of the class.
    pub actual: f64,
    /// The share of the actual total that is in this decile and the higher ones. NaN if a decile's own is negative.
    pub captured: f64,
}

/// The different predictions that are told apart.
pub(super) const RANKED: usize = 1 << 19;

/// The rows at each probability. It is exact up to `room` different probabilities. Beyond that,
/// those that agree in their leading bits count as tied, so that memory stays bounded.
#[derive(Clone, Debug)]
pub(super) struct Ranking {
    ties: Vec<Tie>,
    room: usize,
    /// The bits of a key that are kept.
    mask: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tie {
    key: u64,
    n_rows: usize,
    /// The weight of the rows of the class, and of the rest. For numbers: their weighted sum, and their weight.
    hits: f64,
    others: f64,
    /// The weighted sum of the predictions.
    predicted: f64,
}

impl Tie {
    fn add(&mut self, other: &Self) {
        self.n_rows += other.n_rows;
        self.hits += other.hits;
        self.others += other.others;
        self.predicted += other.predicted;
    }
}

/// In the order of `p`, and as fine near 1 as near 0. NaN counts as 0.
fn key(p: f64) -> u64 {
    if p > 0.5 {
        2 * 0.5f64.to_bits() - (1.0 - p.min(1.0)).to_bits()
    } else {
        p.max(0.0).abs().to_bits()
    }
}

/// Sorts from the top down, and joins equal keys.
fn settle(ties: &mut Vec<Tie>, mask: u64) {
    ties.iter_mut().for_each(|tie| tie.key &= mask);
    ties.sort_by_key(|tie| std::cmp::Reverse(tie.key));
    ties.dedup_by(|next, kept| {
        let is_tied = next.key == kept.key;
        if is_tied {
            kept.add(next);
        }
        is_tied
    });
}

impl Ranking {
    pub(super) fn new(room: usize) -> Self {
        Self {
            ties: Vec::new(),
            room,
            mask: u64::MAX,
        }
    }

    pub(super) fn add(&mut self, p: f64, is_hit: bool, weight: f64) {
        let (hits, others) = if is_hit { (weight, 0.0) } else { (0.0, weight) };
        self.push(Tie {
            key: key(p),
            n_rows: 1,
            hits,
            others,
            predicted: weight * p,
        });
    }

    /// The same for a ranking of numbers, which has only deciles.
    pub(super) fn add_number(&mut self, predicted: f64, actual: f64, weight: f64) {
        let bits = (predicted + 0.0).to_bits();
        let key = if predicted < 0.0 {
            !bits
        } else {
            bits | 1 << 63
        };
        self.push(Tie {
            key,
            n_rows: 1,
            hits: weight * actual,
            others: weight,
            predicted: weight * predicted,
        });
    }

    /// From the highest predictions down.
    pub(super) fn deciles(&self, are_numbers: bool) -> Vec<Decile> {
        let mut ties = self.ties.clone();
        settle(&mut ties, self.mask);
        let weight = |tie: &Tie| tie.others + if are_numbers { 0.0 } else { tie.hits };
        let (total, hits) = (
            ties.iter().map(weight).sum::<f64>(),
            ties.iter().map(|it| it.hits).sum::<f64>(),
        );
        let (mut tenths, mut passed, mut captured) = ([Tie::default(); 10], 0.0, 0.0);
        for tie in &ties {
            tenths[((10.0 * (passed + weight(tie) / 2.0) / total) as usize).min(9)].add(tie);
            passed += weight(tie);
        }
        if tenths.iter().any(|tie| tie.hits < 0.0) {
            captured = f64::NAN;
        }
        let decile = |tie: &Tie| {
            captured += tie.hits / hits;
            Decile {
                rows: tie.n_rows,
                predicted: tie.predicted / weight(tie),
                actual: tie.hits / weight(tie),
                captured,
            }
        };
        tenths
            .iter()
            .filter(|tie| tie.n_rows > 0)
            .map(decile)
            .collect()
    }

    fn push(&mut self, tie: Tie) {
        match self.ties.last_mut().filter(|last| last.key == tie.key) {
            Some(last) => last.add(&tie),
            None => self.ties.push(tie),
        }
        if self.ties.len() > 2 * self.room {
            settle(&mut self.ties, self.mask);
            while self.ties.len() > self.room {
                self.mask <<= 1;
                settle(&mut self.ties, self.mask);
            }
        }
    }

    /// `None` unless there are rows both of the class and of others.
    pub(super) fn curve(&self) -> Option<Curve> {
        let mut ties = self.ties.clone();
        settle(&mut ties, self.mask);
        let mut all = Tie::default();
        for tie in &mut ties {
            tie.add(&all);
            all = *tie;
        }
        (all.hits > 0.0 && all.others > 0.0).then_some(Curve {
            above: ties,
            hits: all.hits,
            others: all.others,
            mask: self.mask,
        })
    }
}

/// The rows at or above each probability, from the top down.
pub(super) struct Curve {
    above: Vec<Tie>,
    hits: f64,
    others: f64,
    mask: u64,
}

impl Curve {
    /// The sum of `term(hits and others before a step, those after it)`.
    fn sum(&self, term: impl Fn([f64; 2], [f64; 2]) -> f64) -> f64 {
        let points = (self.above.iter()).map(|tie| [tie.hits, tie.others]);
        let before = std::iter::once([0.0; 2]).chain(points.clone());
        before.zip(points).map(|(from, to)| term(from, to)).sum()
    }

    /// The area under the ROC curve, by trapezoids.
    pub(super) fn auc(&self) -> f64 {
        self.sum(|from, to| (to[1] - from[1]) * (from[0] + to[0]) / 2.0) / (self.hits * self.others)
    }

    /// The precision at each step, weighed by the recall that it adds.
    pub(super) fn average_precision(&self) -> f64 {
        self.sum(|from, to| (to[0] - from[0]) * to[0] / (to[0] + to[1])) / self.hits
    }

    /// The widest gap between the shares of the class and of the rest that a threshold picks.
    pub(super) fn ks(&self) -> f64 {
        let gaps = self
            .above
            .iter()
            .map(|it| (it.hits / self.hits - it.others / self.others).abs());
        gaps.fold(0.0, f64::max)
    }

    pub(super) fn cut(&self, threshold: f64) -> Cut {
        let least = key(threshold) & self.mask;
        let picked = &self.above[..self.above.partition_point(|tie| tie.key >= least)];
        let Tie {
            n_rows,
            hits,
            others,
            ..
        } = picked.last().copied().unwrap_or_default();
        Cut {
            threshold,
            n_rows,
            precision: hits / (hits + others),
            recall: hits / self.hits,
            false_alarms: others / self.others,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_area_is_the_share_of_pairs_in_order_and_stays_close_in_little_room() {
        let rows: Vec<(f64, bool)> = (0..3000)
            .map(|i| {
                let p = (f64::from(i % 1700) * 0.618_034).fract();
                (p, (f64::from(i) * 0.414_214).fract() < p)
            })
            .collect();
        let side = |hit| rows.iter().filter(move |row| row.1 == hit).map(|row| row.0);
        let wins = |a: f64| side(false).map(move |b| f64::from(a > b) + f64::from(a == b) / 2.0);
        let pairs = (side(true).count() * side(false).count()) as f64;
        let expected = side(true).flat_map(wins).sum::<f64>() / pairs;
        for (room, tolerance) in [(1700, 1e-12), (200, 2e-3)] {
            let mut ranking = Ranking::new(room);
            rows.iter().for_each(|&(p, hit)| ranking.add(p, hit, 1.0));
            assert!(ranking.ties.len() <= 2 * room);
            assert!((ranking.curve().unwrap().auc() - expected).abs() < tolerance);
        }
    }
}
