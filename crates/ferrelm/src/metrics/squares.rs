/// A sum of squares that neither overflows nor underflows: it is `sum * unit²`, as in BLAS's `nrm2`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Squares {
    unit: f64,
    sum: f64,
}

impl Squares {
    pub(super) fn add(&mut self, value: f64) {
        let size = value.abs();
        if size > self.unit {
            self.sum = 1.0 + self.sum * (self.unit / size).powi(2);
            self.unit = size;
        } else if size != 0.0 {
            self.sum += (size / self.unit).powi(2);
        }
    }

    /// The root of the sum over `total`, which is the number of the squares or their weight.
    pub(super) fn root_mean(self, total: f64) -> f64 {
        self.unit * (self.sum / total).sqrt()
    }
}

/// The standard deviation of a sample, with `n - 1` degrees of freedom.
pub(crate) fn spread(values: &[f64]) -> f64 {
    if values.len() < 2 {
        return f64::NAN;
    }
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let mut squares = Squares::default();
    values.iter().for_each(|value| squares.add(value - mean));
    squares.root_mean((values.len() - 1) as f64)
}
