//! The same neurons on other inputs.

use std::sync::Arc;

use linalg_core::Matrix;

use super::{Group, HiddenLayer, Neurons, Projection, Radial, Rule, Rules};
use crate::{Activation, Error, Result};

impl HiddenLayer {
    /// The same neurons, where input `j` is the old input `from[j]`, or for `None` one that they do not read.
    pub fn with_inputs(&self, from: &[Option<usize>]) -> Result<Self> {
        let mut to = vec![None; self.n_inputs];
        for (new, old) in from.iter().enumerate() {
            (old.and_then(|old| to.get_mut(old)).into_iter()).for_each(|to| *to = Some(new));
        }
        let is_whole = !to.contains(&None) && from.iter().flatten().count() == to.len();
        Error::check_parameter("the old inputs", "each listed once", f64::NAN, is_whole)?;
        let moved = |weights: &Matrix| {
            Matrix::from_fn(weights.n_rows(), from.len(), |k, j| {
                from[j].map_or(0.0, |old| weights[(k, old)])
            })
        };
        let identity = || moved(&Matrix::identity(self.n_inputs));
        let rule = |rule: &Rule| Rule {
            input: to[rule.input as usize].unwrap_or(0) as u32,
            ..*rule
        };
        let group = |Group { neurons, gain }: &Group| Group {
            gain: *gain,
            neurons: Arc::new(match &**neurons {
                Neurons::Direct => Neurons::Projection(Projection::new(
                    identity(),
                    vec![0.0; self.n_inputs],
                    Activation::Identity,
                )),
                Neurons::Projection(it) => Neurons::Projection(Projection::new(
                    moved(&it.weights.exact),
                    it.biases.clone(),
                    it.activation,
                )),
                Neurons::Radial(it) => Neurons::Radial(Radial {
                    metric: Some(
                        (it.metric.as_ref())
                            .map_or_else(identity, |it| moved(&it.exact))
                            .into(),
                    ),
                    scale: it.scale,
                    weights: it.weights.clone(),
                    biases: it.biases.clone(),
                }),
                Neurons::Rules(it) => Neurons::Rules(Rules(it.0.iter().map(rule).collect())),
            }),
        };
        Ok(Self {
            n_inputs: from.len(),
            groups: self.groups.iter().map(group).collect(),
        })
    }
}
