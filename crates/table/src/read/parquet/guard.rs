use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::errors::ParquetError;

use crate::{Place, Result};

/// Runs a call into the parquet crate, which panics on some damaged files.
pub(super) fn guarded<T>(
    place: &Place,
    call: impl FnOnce() -> Result<T, ParquetError>,
) -> Result<T> {
    let cause = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it is damaged".into(),
    };
    Err(place.invalid(
        format!("the Parquet file cannot be read: {cause}"),
        "write it again, compressed with snappy, gzip, zstd or lz4",
    ))
}
