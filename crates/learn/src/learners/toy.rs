//! A learner in one file: a ridge regression. It shows all that a new one has to write.

use std::sync::Arc;

use elm::parts::{Shape, Smooth};
use linalg_core::{Cholesky, Matrix, MatrixView, dot, gram, product};
use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::encoded::{Context, Encoded, EncodedFold};
use crate::inputs::View;
use crate::learner::{Candidate, Learner, Trial};
use crate::term::{Neurons, Term};
use crate::{Attribution, Loss, Params, Parts, Predictor, Result, Task};

pub(super) struct Line;

struct Lines(Vec<Arc<Slopes>>, Vec<f32>);

/// A row for each score, whose last number is the intercept.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Slopes(Matrix);

fn with_ones(x: MatrixView<'_>) -> Matrix {
    Matrix::from_fn(x.n_rows(), x.n_cols() + 1, |i, j| {
        if j < x.n_cols() { x[(i, j)] } else { 1.0 }
    })
}

fn fit(rows: &Encoded) -> Result<Arc<Slopes>> {
    let x = with_ones(rows.smooth.x.view());
    let mut slopes = product(rows.smooth.y.t(), x.view())?;
    Cholesky::with_ridge(gram(x.view()).view(), 1e-9)?.solve_rows(slopes.view_mut())?;
    Ok(Arc::new(Slopes(slopes)))
}

impl Learner for Line {
    fn name(&self) -> &'static str {
        "line"
    }

    fn round(&self) -> usize {
        1
    }

    fn is_among(&self, parts: Parts) -> bool {
        parts != Parts::Rules
    }

    fn try_on(
        &self,
        context: &Context<'_>,
        folds: &[EncodedFold],
        _: &[Trial],
        _: Clock<'_>,
    ) -> Result<Option<Box<dyn Candidate>>> {
        let mut lines = Lines(Vec::new(), Vec::new());
        for fold in folds {
            let (slopes, held) = (
                fit(&fold.encoded)?,
                fold.encoded.rows(context.objective, &fold.held)?,
            );
            lines.1.extend(
                slopes
                    .scores(held.x.view())?
                    .as_slice()
                    .iter()
                    .map(|&it| it as f32),
            );
            lines.0.push(slopes);
        }
        Ok((context.objective.loss == Loss::Squared).then(|| Box::new(lines) as _))
    }
}

impl Candidate for Lines {
    fn held_scores(&self) -> &[f32] {
        &self.1
    }

    fn of_fold(&self, fold: usize) -> Arc<dyn Term> {
        self.0[fold].clone()
    }

    fn finish(
        &self,
        _: &Context<'_>,
        rows: &Encoded,
        _: Option<&dyn Term>,
        _: Clock<'_>,
    ) -> Result<Arc<dyn Term>> {
        Ok(fit(rows)?)
    }
}

impl Term for Slopes {
    fn view(&self) -> View {
        View::Scaled
    }

    fn shape(&self) -> (usize, usize) {
        (self.0.n_cols() - 1, self.0.n_rows())
    }

    fn scores(&self, x: MatrixView<'_>) -> Result<Matrix> {
        Ok(product(with_ones(x).view(), self.0.t())?)
    }

    fn row_scores(&self, x: &[f64], scores: &mut [f64]) -> Result<()> {
        for (score, slopes) in scores.iter_mut().zip(self.0.iter_rows()) {
            *score = dot(&slopes[..x.len()], x) + slopes[x.len()];
        }
        Ok(())
    }

    fn neurons(&self) -> Result<Neurons> {
        let (n_inputs, n_scores) = self.shape();
        let group = Smooth {
            shape: Shape::Linear,
            metric: None,
            scale: 1.0,
            weights: self.0.view().cols(0..n_inputs).to_matrix(),
            biases: self.0.view().col(n_inputs).collect(),
            readout: Matrix::identity(n_scores),
        };
        Ok(Neurons {
            groups: vec![group],
            ..Neurons::default()
        })
    }
}

#[test]
fn it_is_blended_and_then_predicts_explains_saves_and_exports() -> Result<()> {
    // Columns of 0 and 1 are only centred, so the line is exact.
    let x = Matrix::from_fn(256, 8, |i, j| (i >> j & 1) as f64);
    let slope = |j: usize| j as f64 - 2.0;
    let y = Matrix::from_fn(256, 1, |i, _| (0..8).map(|j| slope(j) * x[(i, j)]).sum());
    let fitted = Params::new()
        .parts(Parts::Smooth)
        .fit(Task::Regress, &x, &y)?;
    // The additive ridge is exact too, and nothing else is.
    let names = Vec::from_iter(fitted.ensemble().iter().map(|it| it.name.as_str()));
    assert_eq!(names, ["additive ridge", "line"]);
    assert!(fitted.ensemble()[1].share > 0.3);
    assert_eq!(fitted.choices().rules, 0);

    let predictor: Predictor =
        rmp_serde::from_slice(&rmp_serde::to_vec_named(&fitted).unwrap()).unwrap();
    let (predictions, mut one) = (predictor.predict(&x)?, [0.0]);
    predictor.predict_row(x.row(77), &mut one)?;
    assert!((0..256).all(|i| (predictions[(i, 0)] - y[(i, 0)]).abs() < 1e-4));
    assert!((one[0] - y[(77, 0)]).abs() < 1e-4);
    assert!((predictor.importances()[7] - 25.0 / 60.0).abs() < 0.02);

    let (schema, records) = predictor.records(x.view())?;
    let (_, reasons) = Attribution::new(
        &predictor,
        &schema,
        Some(&records),
        None,
        crate::Effort::Thorough,
    )?
    .explain(&records.select(&[255]), &[0])?;
    assert!((0..8).all(|j| (reasons[(0, j)] - slope(j) / 2.0).abs() < 1e-4));

    #[cfg(feature = "onnx")]
    {
        let graph = crate::onnx::Graph::new(&[]);
        predictor.to_graph(&graph, &schema, &[graph.numbers([0.0]); 8], None)?;
        let slopes = predictor.ensembles[0].all::<Slopes>().next().unwrap();
        let (bytes, wanted) = (
            graph.encode(std::iter::empty()),
            slopes.0[(0, 7)].to_le_bytes(),
        );
        assert!(bytes.windows(8).any(|number| number == wanted));
    }
    Ok(())
}
