//! Two small real tables, from the scikit-learn package. The target is the last column of each.

use ferrelm_table::Input;

/// 1,797 handwritten digits: the 64 columns `pixel_ROW_COLUMN`, from 0 to 16, and then `digit`.
///
/// By E. Alpaydin and C. Kaynak, "Optical Recognition of Handwritten Digits", UCI Machine Learning
/// Repository.
pub fn digits() -> Input {
    Input::bytes("digits", include_bytes!("../data/digits.csv.gz"))
}

/// 442 patients: ten measurements, and then the `progression` of their diabetes a year later.
///
/// From B. Efron, T. Hastie, I. Johnstone and R. Tibshirani, "Least Angle Regression".
pub fn diabetes() -> Input {
    Input::bytes("diabetes", include_bytes!("../data/diabetes.csv.gz"))
}
