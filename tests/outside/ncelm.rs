use ncelm::{MatrixView, Ncelm, one_hot};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let corners = [-1.0, -1.0, -1.0, 1.0, 1.0, -1.0, 1.0, 1.0];
    let (x, xor) = (MatrixView::from_row_major(&corners, 4, 2)?, [0, 1, 1, 0]);
    let params = Ncelm::params().learners(4).neurons(20).c(1e4).coupling(3.0);
    let (model, report) = params.fit(x, &one_hot(&xor, 2)?)?.into_parts();
    assert!(report.converged());
    assert_eq!(model.classify(x)?, xor);

    #[cfg(feature = "serde")]
    assert_eq!(
        model,
        serde_json::from_str(&serde_json::to_string(&model)?)?
    );
    Ok(())
}
