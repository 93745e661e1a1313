use elm::{Elm, MatrixView};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let x: Vec<f64> = (0..200).map(|i| f64::from(i) / 100.0 - 1.0).collect();
    let y: Vec<f64> = x.iter().map(|x| x * x).collect();
    let params = Elm::params().neurons(40).c(1e6);
    let model = params.fit(MatrixView::from_col(&x), MatrixView::from_col(&y))?;
    let mut square = [0.0];
    model.predict_row(&[0.5], &mut square)?;
    assert!((square[0] - 0.25).abs() < 0.01);

    #[cfg(feature = "serde")]
    assert_eq!(
        model,
        serde_json::from_str(&serde_json::to_string(&model)?)?
    );
    Ok(())
}
