//! Proposes rules as the tests of a small forest. The trees' own weights are dropped: the ridge solve
//! fits all the rules together.

use forest::{Forest, Node, Trees};
use linalg_core::{Block, Matrix, Silent};

use crate::layer::{Region, Rule, Rules};
use crate::{Loss, Result, Targets};

/// The most rows that trees are grown on.
pub(super) const MOST_ROWS: usize = 16_000;
const LEAVES: usize = 12;

/// Classes by the logistic loss, and numbers by squares in units of their spread.
fn targets(y: &Matrix) -> Result<Targets> {
    let is_class = |row: &[f64]| {
        row.iter().all(|&y| y == 0.0 || y == 1.0)
            && (row.len() == 1 || row.iter().sum::<f64>() == 1.0)
    };
    if y.iter_rows().all(is_class) {
        return Targets::new(
            Loss::Logistic,
            y.view().cols(usize::from(y.n_cols() == 2)..y.n_cols()),
        );
    }
    let mut columns = y.t().to_matrix();
    for column in columns.as_mut_slice().chunks_mut(y.n_rows()) {
        let mean = linalg_core::mean(column);
        column.iter_mut().for_each(|y| *y -= mean);
        let spread =
            (linalg_core::norm(column) / (column.len() as f64).sqrt()).max(f64::MIN_POSITIVE);
        column.iter_mut().for_each(|y| *y /= spread);
    }
    Targets::new(Loss::Squared, columns.t())
}

/// Adds a rule for each test from `node` down, which fires on the side with fewer of the `rows` of `x`.
fn add(
    trees: &Trees,
    node: Node,
    within: Region,
    x: &Matrix,
    rows: Vec<usize>,
    rules: &mut Vec<Rule>,
) {
    let Node::Branch(at) = node else { return };
    let (branch, at) = (trees.branches[at as usize], rules.len() as u32);
    let (threshold, [fails, passes]) = (branch.low.max(-f64::MAX), branch.next);
    let (threshold, nodes) = match branch.high {
        f64::INFINITY => (threshold, [fails, passes]),
        high => (high, [passes, fails]),
    };
    let (below, above): (Vec<_>, Vec<_>) =
        (rows.into_iter()).partition(|&i| x[(i, branch.input as usize)] <= threshold);
    let rule = Rule {
        within,
        input: branch.input,
        threshold,
        above: above.len() < below.len(),
    };
    rules.push(rule);
    for (is_above, rows) in [(false, below), (true, above)] {
        let region = if is_above == rule.above {
            Region::Inside(at)
        } else {
            Region::Beside(at)
        };
        add(trees, nodes[usize::from(is_above)], region, x, rows, rules);
    }
}

/// Exactly `neurons` rules, from the `picked` rows.
pub(super) fn grow(block: Block<'_>, picked: &[usize], neurons: usize, seed: u64) -> Result<Rules> {
    let mean_weight = linalg_core::mean(&Vec::from_iter(picked.iter().map(|&i| block.weight(i))));
    let weights = Vec::from_iter(picked.iter().map(|&i| block.weight(i) / mean_weight));
    let (x, targets) = (
        block.x().select_rows(picked),
        targets(&block.y().select_rows(picked))?,
    );
    // Some trees find fewer tests than they may.
    let params = Forest::params()
        .leaves(LEAVES)
        .trees(2 * neurons / LEAVES + 1);
    let params = params.rate(0.4).row_share(0.5).seed(seed);
    let (trees, _) = params
        .fit(&x, &targets.weighted(&weights)?, &Silent)?
        .parts();
    let mut rules = Vec::new();
    for &root in &trees.roots {
        add(
            &trees,
            root,
            Region::Everywhere,
            &x,
            (0..x.n_rows()).collect(),
            &mut rules,
        );
    }
    // Where nothing is left to explain, the rest never fire.
    let idle = Rule {
        within: Region::Everywhere,
        input: 0,
        threshold: f64::MAX,
        above: true,
    };
    rules.resize(neurons, idle);
    Ok(Rules(rules))
}
