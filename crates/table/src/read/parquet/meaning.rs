//! What each column holds, by Parquet's own types and by what Arrow and pandas add to them.

use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type},
    file::metadata::FileMetaData,
    schema::types::ColumnDescriptor,
};
use polars_arrow_format::ipc::{self, planus::ReadAsRoot};

use crate::header::Declared;

const SECOND: i64 = 1_000_000_000;

/// What a column's stored integers or bytes stand for. A `tick` is in nanoseconds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    Half,
    Uuid,
    Decimal {
        scale: i32,
    },
    Moment {
        tick: i64,
        is_utc: bool,
    },
    TimeOfDay {
        tick: i64,
    },
    Duration {
        tick: i64,
    },
    /// It is never read.
    List,
}

pub(super) struct Column {
    pub(super) name: String,
    /// Its index in the file.
    pub(super) leaf: usize,
    pub(super) meaning: Meaning,
    pub(super) declared: Declared,
    pub(super) is_index: bool,
}

/// What Arrow's schema says of a column, and Parquet's cannot.
#[derive(Clone, Copy, PartialEq)]
enum Extra {
    Duration { tick: i64 },
    Categories,
    Zoned,
}

pub(super) fn columns(file: &FileMetaData, follows_types: bool) -> Vec<Column> {
    let pairs = file.key_value_metadata().map_or(&[][..], Vec::as_slice);
    let entry = |key: &str| pairs.iter().find(|pair| pair.key == key)?.value.as_deref();
    let extras = entry("ARROW:schema")
        .and_then(arrow_extras)
        .unwrap_or_default();
    let pandas: serde_json::Value = entry("pandas")
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_default();
    let index = pandas["index_columns"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    let is_spark = pairs
        .iter()
        .any(|pair| pair.key.starts_with("org.apache.spark"));
    let mut columns: Vec<Column> = Vec::new();
    for (leaf, column) in file.schema_descr().columns().iter().enumerate() {
        let is_list = column.max_rep_level() > 0;
        let name = match column.path().parts() {
            [top, ..] if is_list => top.clone(),
            _ => column.path().string(),
        };
        if is_list && columns.last().is_some_and(|last| last.name == name) {
            continue;
        }
        let extra = extras.get(&name).copied();
        let meaning = match (meaning(column), extra) {
            _ if is_list => Meaning::List,
            (Meaning::TimeOfDay { .. }, _) if !follows_types => Meaning::Plain,
            (Meaning::Moment { tick, .. }, _) if !follows_types => Meaning::Moment {
                tick,
                is_utc: false,
            },
            (Meaning::Plain, Some(Extra::Duration { tick })) if follows_types => {
                Meaning::Duration { tick }
            }
            // Spark stores instants in UTC in this type, and others store any time.
            (Meaning::Moment { tick, .. }, _) if column.physical_type() == Type::INT96 => {
                Meaning::Moment {
                    tick,
                    is_utc: is_spark || extra == Some(Extra::Zoned),
                }
            }
            (meaning, _) => meaning,
        };
        let declared = match (meaning, extra) {
            (Meaning::Duration { .. }, _) => Declared::Durations,
            (Meaning::Plain, Some(Extra::Categories)) => Declared::Category,
            (Meaning::Plain, _) if column.physical_type() == Type::BYTE_ARRAY => Declared::Strings,
            _ => Declared::Nothing,
        };
        let is_index = index.iter().any(|known| *known == *name);
        columns.push(Column {
            name,
            leaf,
            meaning,
            declared,
            is_index,
        });
    }
    columns
}

fn meaning(column: &ColumnDescriptor) -> Meaning {
    let tick = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1_000,
        TimeUnit::NANOS => 1,
    };
    let moment = |tick, is_utc| Meaning::Moment { tick, is_utc };
    match (column.converted_type(), column.logical_type_ref()) {
        (_, Some(LogicalType::Timestamp(stamp))) => {
            moment(tick(&stamp.unit), stamp.is_adjusted_to_u_t_c)
        }
        (_, Some(LogicalType::Time(time))) => Meaning::TimeOfDay {
            tick: tick(&time.unit),
        },
        (_, Some(LogicalType::Float16)) => Meaning::Half,
        (_, Some(LogicalType::Uuid)) => Meaning::Uuid,
        (ConvertedType::DECIMAL, _) => Meaning::Decimal {
            scale: column.type_scale(),
        },
        (ConvertedType::UINT_32 | ConvertedType::UINT_64, _) => Meaning::Unsigned,
        (ConvertedType::DATE, _) => moment(86_400 * SECOND, false),
        (ConvertedType::TIMESTAMP_MILLIS, _) => moment(1_000_000, true),
        (ConvertedType::TIMESTAMP_MICROS, _) => moment(1_000, true),
        (ConvertedType::TIME_MILLIS, _) => Meaning::TimeOfDay { tick: 1_000_000 },
        (ConvertedType::TIME_MICROS, _) => Meaning::TimeOfDay { tick: 1_000 },
        _ if column.physical_type() == Type::INT96 => moment(1, false),
        _ => Meaning::Plain,
    }
}

/// By the column's name. The schema is an IPC message in base 64, after its length.
fn arrow_extras(encoded: &str) -> Option<foldhash::HashMap<String, Extra>> {
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    let message = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..)?;
    let ipc::MessageHeaderRef::Schema(schema) = ipc::MessageRef::read_as_root(message)
        .ok()?
        .header()
        .ok()??
    else {
        return None;
    };
    let mut extras = foldhash::HashMap::default();
    // Counted, since a damaged schema may be a loop.
    let mut room = bytes.len();
    let mut left = vec![(String::new(), schema.fields().ok()??)];
    while let Some((prefix, fields)) = left.pop() {
        for field in fields.iter().flatten() {
            let name = format!("{prefix}{}", field.name().ok()?.unwrap_or(""));
            room = room.checked_sub(1 + name.len() / 16)?;
            let extra = match field.type_().ok().flatten() {
                _ if field.dictionary().ok()?.is_some() => Extra::Categories,
                Some(ipc::TypeRef::Timestamp(stamp)) if stamp.timezone().ok()?.is_some() => {
                    Extra::Zoned
                }
                Some(ipc::TypeRef::Duration(duration)) => Extra::Duration {
                    tick: match duration.unit().ok()? {
                        ipc::TimeUnit::Second => SECOND,
                        ipc::TimeUnit::Millisecond => 1_000_000,
                        ipc::TimeUnit::Microsecond => 1_000,
                        ipc::TimeUnit::Nanosecond => 1,
                    },
                },
                _ => {
                    left.extend(
                        field
                            .children()
                            .ok()?
                            .map(|children| (name + ".", children)),
                    );
                    continue;
                }
            };
            extras.insert(name, extra);
        }
    }
    Some(extras)
}
