use csvd::{CrossSvd, MatrixView};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut state = CrossSvd::params().start(1, 1)?;
    state.update(
        MatrixView::from_col(&[1.0, 2.0]),
        MatrixView::from_col(&[2.0, 4.0]),
    )?;

    #[cfg(feature = "serde")]
    let mut state: CrossSvd = serde_json::from_str(&serde_json::to_string(&state)?)?;
    state.update(MatrixView::from_col(&[4.0]), MatrixView::from_col(&[8.0]))?;
    assert!((state.triplets()?.values()[0] - 14.0 / 3.0).abs() < 1e-12);
    Ok(())
}
