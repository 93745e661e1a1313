//! What each column holds, by Parquet's own types and by what Arrow and pandas add to them.

use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type},
    file::metadata::FileMetaData,
    schema::types::ColumnDescriptor,
};
use polars_arrow_format::ipc::{self, planus::ReadAsRoot};

use crate::header::Declared;
use crate::options::Typing;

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
    /// Months, days and milliseconds.
    Interval,
    /// pandas' count of periods of this many months, from a first that starts `offset` months after 1970.
    Months {
        months: i64,
        offset: i64,
    },
    /// The same in days.
    Days {
        days: i64,
        offset: i64,
    },
    /// An integer of 128 bits, as polars writes it: with its lowest byte first, unlike a decimal.
    Wide {
        is_signed: bool,
    },
    /// Arrow's type for a column with no value.
    Null,
    /// It is never read.
    List,
}

pub(super) struct Column {
    pub(super) name: String,
    /// Its index in the file.
    pub(super) leaf: usize,
    pub(super) meaning: Meaning,
    pub(super) declared: Declared,
    /// If it is an ordered category, its levels as far as they are known.
    pub(super) order: Option<Vec<String>>,
    /// Whether it names or parts the rows, and so is never the default target.
    pub(super) is_index: bool,
}

/// What Arrow's schema says of a column, and Parquet's cannot.
#[derive(Clone, PartialEq)]
enum Extra {
    Duration { tick: i64 },
    Categories { order: Option<Vec<String>> },
    Zoned,
    Wide { is_signed: bool },
}

pub(super) fn columns(file: &FileMetaData, typing: Typing) -> Vec<Column> {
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
    let described = pandas["columns"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|_| typing == Typing::Full);
    let described: foldhash::HashMap<_, _> = described
        .filter_map(|column| Some((column["field_name"].as_str()?, column)))
        .collect();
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
        let (extra, described) = (extras.get(&name), described.get(&*name));
        let numpy_type = described.and_then(|it| it["numpy_type"].as_str());
        let numpy_type = numpy_type.unwrap_or("");
        let meaning = match (meaning(column), extra) {
            _ if is_list => Meaning::List,
            (Meaning::Plain, _) if let Some(periods) = periods(numpy_type) => periods,
            // fastparquet stores a duration as a time.
            (Meaning::TimeOfDay { tick }, _) if numpy_type.starts_with("timedelta") => {
                Meaning::Duration { tick }
            }
            (Meaning::Plain, Some(&Extra::Wide { is_signed })) => Meaning::Wide { is_signed },
            (Meaning::TimeOfDay { .. }, _) if typing == Typing::Bare => Meaning::Plain,
            (Meaning::Moment { tick, .. }, _) if typing == Typing::Bare => Meaning::Moment {
                tick,
                is_utc: false,
            },
            (Meaning::Plain, Some(&Extra::Duration { tick })) if typing > Typing::Bare => {
                Meaning::Duration { tick }
            }
            // Spark stores instants in UTC in this type, and others store any time.
            (Meaning::Moment { tick, .. }, _) if column.physical_type() == Type::INT96 => {
                Meaning::Moment {
                    tick,
                    is_utc: is_spark || extra == Some(&Extra::Zoned),
                }
            }
            (meaning, _) => meaning,
        };
        let order = match extra {
            Some(Extra::Categories { order }) => order.clone(),
            // fastparquet writes no schema of Arrow's.
            _ => (described.filter(|it| it["metadata"]["ordered"] == true)).map(|_| Vec::new()),
        };
        let is_text = column.physical_type() == Type::BYTE_ARRAY;
        let declared = match (meaning, extra) {
            (Meaning::Duration { .. } | Meaning::Interval, _) => Declared::Durations,
            // The file has no list of such levels, and numbers have an order of their own.
            (Meaning::Plain, _) if order.is_some() && !is_text => Declared::Nothing,
            (Meaning::Plain, Some(Extra::Categories { .. })) => Declared::Category,
            (Meaning::Plain, _) if order.is_some() => Declared::Category,
            (Meaning::Plain, _) if is_text => Declared::Strings,
            _ => Declared::Nothing,
        };
        let is_index = index.iter().any(|known| *known == *name);
        columns.push(Column {
            name,
            leaf,
            meaning,
            declared,
            order,
            is_index,
        });
    }
    columns
}

/// pandas' periods, such as `period[Q-DEC]`, as the moments at which they start.
fn periods(numpy_type: &str) -> Option<Meaning> {
    let frequency = numpy_type
        .strip_prefix("period[")?
        .strip_suffix(']')?
        .trim_start_matches(|c: char| c.is_ascii_digit());
    let (unit, end) = frequency.split_once('-').unwrap_or((frequency, ""));
    let position = |names: &str| Some(names.find(end)? as i64 / 3);
    // A year is named by the one in which it ends.
    let months = |months| {
        Some(Meaning::Months {
            months,
            offset: position("JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC")? - 11,
        })
    };
    let moment = |tick| {
        Some(Meaning::Moment {
            tick,
            is_utc: false,
        })
    };
    match unit {
        "Y" | "A" => months(12),
        "Q" => months(3),
        "M" => Some(Meaning::Months {
            months: 1,
            offset: 0,
        }),
        "W" => Some(Meaning::Days {
            days: 7,
            offset: position("SUNMONTUEWEDTHUFRISAT")? - 10,
        }),
        "D" => moment(86_400 * SECOND),
        "h" | "H" => moment(3_600 * SECOND),
        "min" | "T" => moment(60 * SECOND),
        "s" | "S" => moment(SECOND),
        _ => None,
    }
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
        (_, Some(LogicalType::Unknown)) => Meaning::Null,
        (ConvertedType::INTERVAL, _) => Meaning::Interval,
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
                _ if let Some(dictionary) = field.dictionary().ok()? => {
                    let mut pairs = field
                        .custom_metadata()
                        .ok()?
                        .into_iter()
                        .flatten()
                        .flatten();
                    let listed = pairs.find_map(|pair| {
                        let is_enum = pair.key().ok()??.starts_with("_PL_ENUM_VALUES");
                        super::order::of_polars(pair.value().ok()?.filter(|_| is_enum)?)
                    });
                    room = room.checked_sub(listed.as_ref().map_or(0, Vec::len))?;
                    let order = listed.or(dictionary.is_ordered().ok()?.then(Vec::new));
                    Extra::Categories { order }
                }
                Some(ipc::TypeRef::Timestamp(stamp)) if stamp.timezone().ok()?.is_some() => {
                    Extra::Zoned
                }
                Some(ipc::TypeRef::Int(int)) if int.bit_width().ok()? == 128 => Extra::Wide {
                    is_signed: int.is_signed().ok()?,
                },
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
