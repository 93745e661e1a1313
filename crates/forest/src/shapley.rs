//! Shapley values of trees, where an absent player's inputs are those of a background row.
//!
//! A leaf that needs `a` players from the row and `b` from the background gives each of the first
//! `(a - 1)! b! / (a + b)!` of its weight, and takes `a! (b - 1)! / (a + b)!` from each of the second
//! (Lundberg and others, "From local explanations to global understanding with explainable AI for trees").

use linalg_core::{Matrix, MatrixView};

use crate::{Node, Trees};

/// For each row and each background row, what each player adds to the difference of their scores.
#[derive(Debug)]
pub struct Credits<'a> {
    /// For each input, the player that it belongs to.
    pub players: &'a [u32],
    n_players: usize,
    n_background: usize,
    values: Vec<f64>,
}

impl<'a> Credits<'a> {
    /// Zeros. `players` has the player of each input.
    pub fn new(players: &'a [u32], n_rows: usize, n_background: usize) -> Self {
        let n_players = players.iter().max().map_or(0, |&last| last as usize + 1);
        Self {
            players,
            n_players,
            n_background,
            values: vec![0.0; n_rows * n_background * n_players],
        }
    }

    /// The credit of each player, for one pair of rows.
    #[inline]
    pub fn of(&mut self, row: usize, background: usize) -> &mut [f64] {
        &mut self.values[(row * self.n_background + background) * self.n_players..]
            [..self.n_players]
    }
}

/// Which of the two rows a player's inputs come from, on the way to a leaf.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Open,
    Row,
    Background,
}

struct Walk<'a> {
    trees: &'a Trees,
    players: &'a [u32],
    row: &'a [f64],
    background: &'a [f64],
    direction: &'a [f64],
    sides: &'a mut [Side],
    credits: &'a mut [f64],
}

impl Walk<'_> {
    /// What the leaves below `node` give to each player from the row, and take from each of the others.
    /// `share` is proportional to `a! b! / (a + b)!`.
    fn descend(&mut self, mut node: Node, a: f64, b: f64, share: f64) -> (f64, f64) {
        loop {
            let branch = match node {
                Node::Branch(at) => &self.trees.branches[at as usize],
                Node::Leaf(_) if a + b == 0.0 => return (0.0, 0.0),
                Node::Leaf(leaf) => {
                    let terms = self.trees.weights(leaf).iter().zip(self.direction);
                    let value = share * terms.map(|(&w, d)| f64::from(w) * d).sum::<f64>();
                    return (value / a.max(1.0), value / b.max(1.0));
                }
            };
            let (ours, theirs) = (branch.passes(self.row), branch.passes(self.background));
            let player = self.players[branch.input as usize] as usize;
            let side = self.sides[player];
            if (ours == theirs) | (side != Side::Open) {
                node = branch.next[usize::from(if side == Side::Row { ours } else { theirs })];
                continue;
            }
            let share = share / (a + b + 1.0);
            self.sides[player] = Side::Row;
            let with = self.descend(
                branch.next[usize::from(ours)],
                a + 1.0,
                b,
                share * (a + 1.0),
            );
            self.sides[player] = Side::Background;
            let without = self.descend(
                branch.next[usize::from(theirs)],
                a,
                b + 1.0,
                share * (b + 1.0),
            );
            self.sides[player] = Side::Open;
            self.credits[player] += with.0 - without.1;
            return (with.0 + without.0, with.1 + without.1);
        }
    }
}

impl Trees {
    /// Adds the Shapley values of each row's scores times its row of `directions`.
    ///
    /// Each tree is compared with `n_partners` of the background rows, and the next with the next ones.
    /// The credits are divided by that number.
    pub fn credit(
        &self,
        rows: MatrixView<'_>,
        directions: MatrixView<'_>,
        background: &Matrix,
        n_partners: usize,
        credits: &mut Credits<'_>,
    ) {
        let (rows, directions) = (rows.to_matrix(), directions.to_matrix());
        let (players, mut sides) = (credits.players, vec![Side::Open; credits.n_players]);
        let mut partners = (0..background.n_rows()).cycle();
        for &root in &self.roots {
            for partner in partners.by_ref().take(n_partners) {
                for i in 0..rows.n_rows() {
                    let mut walk = Walk {
                        trees: self,
                        players,
                        row: rows.row(i),
                        background: background.row(partner),
                        direction: directions.row(i),
                        sides: &mut sides,
                        credits: credits.of(i, partner),
                    };
                    walk.descend(root, 0.0, 0.0, 1.0 / n_partners as f64);
                }
            }
        }
    }
}
