//! Short decimals such as `-12.345`, which fill most numeric files.
//!
//! A general parser branches on the sign and on each digit, and on such files mispredicts about
//! twice a number. This one reads eight digits at a time, without those branches.

const POWERS: [u64; 8] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];
const ONES: u64 = 0x0101_0101_0101_0101;

/// The value and the number of the leading digits, if there are one to seven.
#[inline]
fn digits(bytes: &[u8]) -> Option<(u64, usize)> {
    let word = u64::from_le_bytes(*bytes.first_chunk()?) ^ (ONES * 0x30);
    // The top bit is set in each byte above 9. A carry only reaches the bytes after such a one.
    let count = ((word.wrapping_add(ONES * 0x76) | word) & (ONES * 0x80)).trailing_zeros() / 8;
    if !(1..8).contains(&count) {
        return None;
    }
    let ones = word << (64 - 8 * count);
    let pairs = (ones.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(1 + (10_000 << 32)) >> 32, count as usize))
}

/// The number that `bytes` start with, and its length. `None` leaves it to the general parser.
#[inline]
pub(super) fn parse(bytes: &[u8]) -> Option<(f64, usize)> {
    let window: &[u8; 18] = bytes.first_chunk()?;
    let sign = usize::from(window[0] == b'-');
    let (whole, count) = digits(&window[sign..])?;
    let mut len = sign + count;
    let mut magnitude = whole as i64 as f64;
    if window[len] == b'.' {
        let (fraction, count) = digits(&window[len + 1..])?;
        // Both are below 2^53, so the quotient is correctly rounded.
        magnitude = (whole * POWERS[count] + fraction) as i64 as f64 / POWERS[count] as i64 as f64;
        len += 1 + count;
    }
    let number = f64::from_bits(magnitude.to_bits() | (sign as u64) << 63);
    (!window[len].eq_ignore_ascii_case(&b'e')).then_some((number, len))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

        #[test]
        fn short_decimals_are_those_of_the_standard_library(text in r"-?[0-9]{1,7}(\.[0-9]{1,7})?", rest in r"[,;\n/:é][ -~]{17}") {
            let (number, len) = super::parse((text.clone() + &rest).as_bytes()).unwrap();
            prop_assert_eq!((number.to_bits(), len), (text.parse::<f64>().unwrap().to_bits(), text.len()));
        }

        #[test]
        fn other_text_is_refused_or_read_as_the_general_parser_reads_it(text in r"[-+]?[0-9]{0,9}\.?[0-9]{0,9}[-.,eE/:é0-9]{18}") {
            if let Some(found) = super::parse(text.as_bytes()) {
                prop_assert_eq!(Ok(found), fast_float2::parse_partial::<f64, _>(&text));
            }
        }
    }
}
