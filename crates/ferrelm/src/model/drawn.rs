//! A uniform sample of the records that have passed.

use ferrelm_table::records::Records;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Result;

pub(crate) struct Drawn {
    most: usize,
    rng: ChaCha8Rng,
    /// Each row draws a ticket, and the lowest stay.
    tickets: Vec<u64>,
    records: Option<Records>,
}

impl Drawn {
    pub(crate) fn new(most: usize) -> Self {
        Self {
            most,
            rng: ChaCha8Rng::seed_from_u64(0),
            tickets: Vec::new(),
            records: None,
        }
    }

    pub(crate) fn add(&mut self, more: &Records) -> Result<()> {
        match &mut self.records {
            Some(records) => records.append(more)?,
            None => self.records = Some(more.clone()),
        }
        (self.tickets).extend((0..more.n_rows()).map(|_| self.rng.random::<u64>()));
        if self.tickets.len() > 2 * self.most {
            let mut kept = self.winners();
            kept.sort_unstable();
            self.tickets = kept.iter().map(|&row| self.tickets[row]).collect();
            self.records = self.records.as_ref().map(|records| records.select(&kept));
        }
        Ok(())
    }

    fn winners(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.tickets.len());
        order.sort_by_key(|&row| self.tickets[row]);
        order.truncate(self.most);
        order
    }

    /// In a random order. `None` if there are no rows.
    pub(crate) fn into_shuffled(self) -> Option<Records> {
        Some(self.records.as_ref()?.select(&self.winners())).filter(|it| it.n_rows() > 0)
    }

    /// In the order in which they came.
    pub(crate) fn into_ordered(self) -> Option<Records> {
        let mut kept = self.winners();
        kept.sort_unstable();
        Some(self.records?.select(&kept)).filter(|it| it.n_rows() > 0)
    }
}
