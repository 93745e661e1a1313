//! An activation and a rule that another crate brings.

use csvd::rules::{LearningRule, Rule};
use csvd::{CrossSvd, Method};
use elm::{Activation, ActivationFunction, Matrix};
use experiments::Context;
use experiments::svd::Streams;

struct OwnTanh;

impl ActivationFunction for OwnTanh {
    fn name(&self) -> &'static str {
        "own tanh"
    }

    fn value(&self, z: f64) -> f64 {
        z.tanh()
    }

    fn slope(&self, z: f64) -> f64 {
        z.cosh().powi(-2)
    }
}

struct OwnKaiser;

impl LearningRule for OwnKaiser {
    fn name(&self) -> &'static str {
        "own Kaiser"
    }

    fn vector_step(&self, c: f64, s: f64, own: f64, _: f64) -> (f64, f64) {
        (1.0 / s, (own - 1.0) / 2.0 - c / s)
    }

    fn value_step(&self, c: f64, s: f64, p: f64, q: f64) -> f64 {
        c - s * (p + q) / 2.0
    }
}

#[test]
fn an_own_activation_gives_the_papers_model_that_the_librarys_does() {
    let x = Matrix::from_fn(60, 2, |i, j| ((i * (j + 2)) as f64).sin());
    let [own, tanh, sigmoid] = [
        Activation::Custom(&OwnTanh),
        Activation::Tanh,
        Activation::Sigmoid,
    ]
    .map(|activation| {
        let params = Context {
            activation,
            ..Context::default()
        }
        .paper_params(0);
        params
            .lambda(1e-3)
            .fit(&x, &x)
            .unwrap()
            .model()
            .predict(&x)
            .unwrap()[(1, 1)]
    });
    assert!((own - tanh).abs() < 1e-10 && (own - sigmoid).abs() > 1e-3);
}

#[test]
fn an_own_rule_follows_a_stream_as_the_librarys_does() {
    let (x, y) = Streams::new([6, 4], &[3.0], 0, 0)
        .unwrap()
        .draw(2000)
        .unwrap();
    let [own, kaiser] = [Rule::Custom(&OwnKaiser), Rule::Kaiser].map(|rule| {
        CrossSvd::params()
            .method(Method::Running(rule))
            .fit(&x, &y)
            .unwrap()
            .values()[0]
    });
    assert!((own - kaiser).abs() < 1e-10);
}
