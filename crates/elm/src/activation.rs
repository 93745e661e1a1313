//! Activations as branch-free polynomials, which compile to vector code for the CPU at hand.

use std::fmt;
use std::str::FromStr;

use linalg_core::elementary::{exp, sin};
use pulp::{Arch, Simd, WithSimd};

use crate::Error;
use crate::float::Float;

/// The function that a neuron applies to `z = w'x + b`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Activation {
    /// `1 / (1 + exp(-z))`
    #[default]
    Sigmoid,
    /// `tanh(z)`
    Tanh,
    /// `max(z, 0)`
    Relu,
    /// `sin(z)`
    Sine,
    /// `exp(-z^2)`
    Gaussian,
    /// `z`
    Identity,
    /// One of your own. A model that has it cannot be saved or exported.
    #[cfg_attr(feature = "serde", serde(skip))]
    Custom(&'static dyn ActivationFunction),
}

/// An activation of your own, for [`Activation::Custom`].
pub trait ActivationFunction: Sync {
    /// Activations of one name count as the same.
    fn name(&self) -> &'static str;
    /// The output of a neuron.
    fn value(&self, z: f64) -> f64;
    /// The derivative of [`value`](Self::value).
    fn slope(&self, z: f64) -> f64;
}

impl PartialEq for dyn ActivationFunction {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for dyn ActivationFunction {}

impl fmt::Debug for dyn ActivationFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Activation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sigmoid => "sigmoid",
            Self::Tanh => "tanh",
            Self::Relu => "relu",
            Self::Sine => "sine",
            Self::Gaussian => "gaussian",
            Self::Identity => "identity",
            Self::Custom(function) => function.name(),
        })
    }
}

impl FromStr for Activation {
    type Err = Error;
    fn from_str(name: &str) -> Result<Self, Error> {
        let all = [
            Self::Sigmoid,
            Self::Tanh,
            Self::Relu,
            Self::Sine,
            Self::Gaussian,
            Self::Identity,
        ];
        let choices = "sigmoid, tanh, relu, sine, gaussian, identity";
        let found = all.into_iter().find(|a| a.to_string() == name);
        found.ok_or_else(|| Error::Name {
            what: "activation",
            name: name.into(),
            choices,
        })
    }
}

impl Activation {
    /// Replaces each `z` with its activation.
    pub(crate) fn apply<T: Float>(self, values: &mut [T]) {
        Arch::new().dispatch(Apply(self, values));
    }

    /// Replaces each `z` with the slope of the activation there.
    pub(crate) fn differentiate(self, values: &mut [f64]) {
        let mut outputs = values.to_vec();
        self.apply(&mut outputs);
        for (z, h) in values.iter_mut().zip(outputs) {
            *z = match self {
                Self::Sigmoid => h * (1.0 - h),
                Self::Tanh => 1.0 - h * h,
                Self::Relu => f64::from(h > 0.0),
                Self::Sine => z.cos(),
                Self::Gaussian => -2.0 * *z * h,
                Self::Identity => 1.0,
                Self::Custom(function) => function.slope(*z),
            };
        }
    }
}

struct Apply<'a, T>(Activation, &'a mut [T]);

impl<T: Float> WithSimd for Apply<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self(activation, values) = self;
        let two = T::from_f64(2.0);
        macro_rules! each {
            (|$z:ident| $value:expr) => {
                for slot in values {
                    let $z = *slot;
                    *slot = $value;
                }
            };
        }
        match activation {
            Activation::Sigmoid => each!(|z| T::ONE / (T::ONE + exp::<T, S>(-z))),
            Activation::Tanh => each!(|z| two / (T::ONE + exp::<T, S>(-two * z)) - T::ONE),
            Activation::Relu => each!(|z| if z > T::ZERO { z } else { T::ZERO }),
            Activation::Sine => each!(|z| sin::<T, S>(z)),
            Activation::Gaussian => each!(|z| exp::<T, S>(-z * z)),
            Activation::Identity => {}
            Activation::Custom(function) => each!(|z| T::from_f64(function.value(z.to_f64()))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(activation: Activation, z: f64) -> f64 {
        match activation {
            Activation::Sigmoid => 1.0 / (1.0 + (-z).exp()),
            Activation::Tanh => z.tanh(),
            Activation::Relu => z.max(0.0),
            Activation::Sine => z.sin(),
            Activation::Gaussian => (-z * z).exp(),
            Activation::Identity => z,
            Activation::Custom(function) => function.value(z),
        }
    }

    fn check<T: Float>(epsilon: f64) {
        let grid = (-4000..=4000)
            .map(|i| f64::from(i) / 97.0)
            .chain([-1e9, -800.0, 800.0, 1e9]);
        let inputs: Vec<T> = grid.map(T::from_f64).collect();
        for name in ["sigmoid", "tanh", "relu", "sine", "gaussian", "identity"] {
            let activation: Activation = name.parse().unwrap();
            let (mut vector, mut scalar) = (inputs.clone(), inputs.clone());
            activation.apply(&mut vector);
            Apply(activation, &mut scalar).with_simd(pulp::Scalar::new());
            for (z, got) in inputs.iter().zip(vector).chain(inputs.iter().zip(scalar)) {
                let (z, got) = (z.to_f64(), got.to_f64());
                let slack = if activation == Activation::Sine {
                    1.0 + z.abs()
                } else {
                    1.0
                };
                assert!(
                    (got - plain(activation, z)).abs() <= 4.0 * epsilon * slack,
                    "{name}({z}) = {got}"
                );
            }
        }
    }

    #[test]
    fn polynomials_match_the_standard_library() {
        check::<f64>(f64::EPSILON);
        check::<f32>(f32::EPSILON.into());
    }
}
