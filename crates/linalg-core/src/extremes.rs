//! The ends of a stream of numbers.

use crate::{LEAST_AVERAGED, mean};

/// The largest values so far.
#[derive(Clone, Debug)]
pub struct Largest {
    /// Descending.
    values: Vec<f64>,
    room: usize,
}

impl Largest {
    /// It keeps `room` of them, and at least one.
    pub fn new(room: usize) -> Self {
        Self {
            values: Vec::new(),
            room: room.max(1),
        }
    }

    /// Takes a value in.
    #[inline(always)]
    pub fn add(&mut self, value: f64) {
        if self
            .values
            .get(self.room - 1)
            .is_none_or(|&last| value > last)
        {
            self.insert(value);
        }
    }

    #[cold]
    fn insert(&mut self, value: f64) {
        self.values.truncate(self.room - 1);
        let at = self.values.partition_point(|&kept| kept >= value);
        self.values.insert(at, value);
    }

    /// From the largest down.
    pub fn values(&self) -> &[f64] {
        &self.values
    }
}

/// The least and the greatest values so far.
#[derive(Clone, Debug)]
pub struct Extremes {
    /// Of the negated values, and of the values.
    ends: [Largest; 2],
}

impl Extremes {
    /// It keeps `room` at each end.
    pub fn new(room: usize) -> Self {
        Self {
            ends: [Largest::new(room), Largest::new(room)],
        }
    }

    /// Takes a value in.
    #[inline(always)]
    pub fn add(&mut self, value: f64) {
        self.ends[0].add(-value);
        self.ends[1].add(value);
    }

    /// The least values and the greatest, each from the outside in.
    pub fn ends(&self) -> [Vec<f64>; 2] {
        [
            self.ends[0].values.iter().map(|value| -value).collect(),
            self.ends[1].values.clone(),
        ]
    }

    /// The means of the few least and of the few greatest values.
    pub fn range(&self) -> [f64; 2] {
        self.ends()
            .map(|end| mean(&end[..end.len().min(LEAST_AVERAGED)]))
    }
}
