use linalg_core::Matrix;

use crate::Role;
use crate::records::{Records, SparseRows};

/// Rows on their way to being [`Records`].
#[derive(Default)]
pub(super) struct Batch {
    pub(super) n_rows: usize,
    pub(super) values: Vec<f64>,
    pub(super) sparse: SparseRows,
    pub(super) targets: Vec<f64>,
    pub(super) weights: Vec<f64>,
    pub(super) groups: Vec<u64>,
    pub(super) times: Vec<f64>,
    pub(super) exposures: Vec<f64>,
    pub(super) offsets: Vec<f64>,
    pub(super) ids: Vec<f64>,
}

impl Batch {
    /// The exposures or the offsets.
    pub(super) fn known(&mut self, role: Role) -> &mut Vec<f64> {
        match role {
            Role::Exposure => &mut self.exposures,
            _ => &mut self.offsets,
        }
    }

    /// There must be a row.
    pub(super) fn into_records(self) -> Records {
        let matrix = |values: Vec<f64>| {
            let width = values.len() / self.n_rows;
            Matrix::from_vec(values, self.n_rows, width).expect("the rows are equally long")
        };
        Records {
            sparse: self.sparse,
            targets: matrix(self.targets),
            weights: self.weights,
            groups: self.groups,
            times: self.times,
            exposures: self.exposures,
            offsets: self.offsets,
            ids: self.ids,
            ..Records::new(matrix(self.values))
        }
    }
}
