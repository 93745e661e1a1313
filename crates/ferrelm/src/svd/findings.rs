//! What to know of a fitted svd model.

use super::{Note, Side, SvdModel};
use csvd::{Caution, Method, Route};

impl SvdModel {
    /// What the user should know about the result.
    pub fn notes(&self) -> Vec<Note> {
        let (state, triplets) = (self.state(), self.triplets());
        let names = |side: Side, cols: &[usize]| {
            cols.iter()
                .map(|&col| self.names(side)[col].clone())
                .collect()
        };
        let mut notes = Vec::new();
        for (side, cols) in [
            (Side::X, triplets.x_left_out()),
            (Side::Y, triplets.y_left_out()),
        ] {
            if !cols.is_empty() {
                notes.push(Note::LeftOut {
                    side,
                    names: names(side, cols),
                });
            }
        }
        if state.n_dropped() > 0 {
            notes.push(Note::Dropped {
                pairs: state.n_dropped(),
            });
        }
        if state.method() == Method::Auto && triplets.route() == Route::Tracked {
            notes.push(Note::Tracked);
        }
        let ratio = triplets
            .tail_ratio()
            .filter(|_| triplets.rank_looks_small());
        notes.extend(ratio.map(|ratio| Note::RankLooksSmall { ratio }));
        if triplets.rank() < triplets.values().len() {
            notes.push(Note::FewModes {
                rank: triplets.rank(),
            });
        }
        notes.extend(triplets.cautions().iter().filter_map(|caution| {
            Some(match *caution {
                Caution::Saturated { components, rows } => Note::Saturated { components, rows },
                Caution::ShortBlocks { suggested } => Note::ShortBlocks { suggested },
                Caution::FewOrders { orders } => Note::FewOrders { orders },
                Caution::RotationUnsettled => Note::RotationUnsettled,
                _ => return None,
            })
        }));
        notes
    }
}
