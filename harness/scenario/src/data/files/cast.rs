//! Parquet's typed values as text, spelt as Spark's `CAST(... AS STRING)` does in the zone UTC.

use std::fmt::{Display, LowerExp};

use jiff::{
    SignedDuration,
    civil::{DateTime, datetime},
    fmt::temporal::Pieces,
};
use parquet::{
    basic::{LogicalType, TimeUnit},
    record::Field,
    schema::types::ColumnDescriptor,
};

use crate::Decimal;

const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);

/// Appends a value, unless it is out of the range that Spark has for its type.
pub(super) fn append(field: &Field, column: &ColumnDescriptor, text: &mut String) -> Option<()> {
    let logical = column.logical_type_ref();
    let spelt = match *field {
        Field::Null => return Some(()),
        Field::Float(number) => float(number, number.into()),
        Field::Double(number) => float(number, number),
        Field::Decimal(ref decimal) => {
            let (first, rest) = decimal.data().split_first()?;
            let units = rest.iter().try_fold(i128::from(*first as i8), |units, &byte| {
                units.checked_mul(256)?.checked_add(byte.into())
            })?;
            let scale = u32::try_from(decimal.scale()).ok().filter(|scale| *scale <= 38)?;
            Decimal { units, scale }.to_string()
        }
        Field::Date(days) => {
            after_epoch(SignedDuration::from_hours(24 * i64::from(days)))?.date().to_string()
        }
        Field::TimestampMillis(millis) => {
            timestamp(after_epoch(SignedDuration::from_millis(millis))?)
        }
        Field::TimestampMicros(micros) => {
            timestamp(after_epoch(SignedDuration::from_micros(micros))?)
        }
        Field::TimeMillis(millis) => time(SignedDuration::from_millis(millis.into()))?,
        Field::TimeMicros(micros) => time(SignedDuration::from_micros(micros))?,
        Field::Long(count) => match logical {
            Some(LogicalType::Timestamp(it)) => timestamp(after_epoch(duration(count, &it.unit))?),
            Some(LogicalType::Time(it)) => time(duration(count, &it.unit))?,
            _ => count.to_string(),
        },
        Field::Bytes(ref bytes) => match (logical, str::from_utf8(bytes.data())) {
            (Some(LogicalType::Uuid), _) => {
                let groups =
                    [0..4, 4..6, 6..8, 8..10, 10..16].map(|it| bytes.data().get(it).map(hex));
                groups.into_iter().collect::<Option<Vec<_>>>()?.join("-")
            }
            (_, Ok(string)) => {
                text.push_str(string);
                return Some(());
            }
            (_, Err(_)) => hex(bytes.data()),
        },
        ref other => other.to_string(),
    };
    text.push_str(&spelt);
    Some(())
}

/// A date or a time in any spelling of ISO 8601, as a timestamp in UTC.
pub(in crate::data) fn respelt_time(cell: &str) -> Option<String> {
    let pieces = Pieces::parse(cell).ok()?;
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let offset = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
    local.checked_sub(SignedDuration::from_secs(offset.into())).ok().map(timestamp)
}

/// As Java prints it: `7.0`, `0.25`, `1.0E7`.
fn float(number: impl Display + LowerExp, value: f64) -> String {
    let with_point =
        |digits: &str| format!("{digits}{}", if digits.contains('.') { "" } else { ".0" });
    match format!("{number:e}").split_once('e') {
        None => number.to_string().replace("inf", "Infinity"),
        Some(_) if value == 0.0 || (1e-3..1e7).contains(&value.abs()) => {
            with_point(&number.to_string())
        }
        Some((digits, exponent)) => format!("{}E{exponent}", with_point(digits)),
    }
}

fn duration(count: i64, unit: &TimeUnit) -> SignedDuration {
    match unit {
        TimeUnit::MILLIS => SignedDuration::from_millis(count),
        TimeUnit::MICROS => SignedDuration::from_micros(count),
        TimeUnit::NANOS => SignedDuration::from_nanos(count),
    }
}

fn after_epoch(duration: SignedDuration) -> Option<DateTime> {
    EPOCH.checked_add(duration).ok()
}

fn timestamp(moment: DateTime) -> String {
    format!("{} {}", moment.date(), moment.time())
}

fn time(since_midnight: SignedDuration) -> Option<String> {
    Some(after_epoch(since_midnight)?.time().to_string())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
