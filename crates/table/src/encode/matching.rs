//! Finds the columns of training among those of another table.

use super::Encoder;
use crate::{Header, Result, Role, error::counted};

impl Encoder {
    pub(super) fn matches(&self, header: &Header) -> Vec<Option<usize>> {
        let find = |(col, name): (usize, &str)| {
            // A column that is exactly another of ours cannot stand in for this one.
            let alike = || {
                header
                    .lookup()
                    .find(name)
                    .filter(|&found| self.names.find(&header.names()[found]) == Some(col))
            };
            header.lookup().exact(name).or_else(alike)
        };
        self.columns()
            .iter()
            .map(|column| column.name())
            .enumerate()
            .map(find)
            .collect()
    }

    pub(super) fn positions(&self, header: &Header) -> Result<Vec<Option<usize>>> {
        let absent: [&[Role]; 5] = [
            &[],
            &[Role::Target],
            &[Role::Target, Role::Weight],
            &[Role::Target, Role::Weight, Role::Group],
            &[Role::Target, Role::Weight, Role::Group, Role::Unused],
        ];
        for absent in absent {
            let mut next = 0..;
            let found: Vec<_> = self
                .columns()
                .iter()
                .map(|column| {
                    if absent.contains(&column.role) {
                        None
                    } else {
                        next.next()
                    }
                })
                .collect();
            if next.start == header.n_cols() {
                return Ok(found);
            }
        }
        let (n_cols, n_targets) = (self.columns().len(), self.stored.targets.len());
        Err(header.place.invalid(
            format!(
                "it has {}, and the model expects {n_cols}, or {} without the target",
                counted(header.n_cols(), "column"),
                n_cols - n_targets
            ),
            if self.stored.named {
                "add a header, so that columns are matched by name"
            } else {
                "the training table had no header, so give the same columns in the same order"
            },
        ))
    }
}
