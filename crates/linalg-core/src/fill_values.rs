//! Numbers that files hold in the place of a missing one.

/// Codes for "no value" that instruments, NetCDF and GrADS use. -99 and 999 are the smallest.
const CODES: [f64; 32] = [
    99.0,
    99.9,
    99.99,
    999.0,
    999.9,
    999.99,
    9999.0,
    9999.9,
    9999.99,
    99999.0,
    999999.0,
    9999999.0,
    32767.0,
    32768.0,
    65535.0,
    99999999.0,
    9.99e8,
    999999999.0,
    2147483647.0,
    9999999999.0,
    9.99e10,
    9.999e20,
    1e20,
    1e30,
    9.99e33,
    1e34,
    1e35,
    1e36,
    9.96921e36,
    1e37,
    1e38,
    f32::MAX as f64,
];

/// Whether a number is one that stands for a gap in many files, such as -999 or 1e20. It may be data all the same.
#[inline]
pub fn is_fill_value(value: f64) -> bool {
    // The tolerance allows for a code that was stored in single precision, but a round amount is no row of nines.
    let near = |code: &f64| (value.abs() - code).abs() <= 2e-7 * code;
    !(-98.0..998.0).contains(&value)
        && ![1e7, 1e8, 1e9, 1e10].contains(&value.abs())
        && CODES.iter().any(near)
}
