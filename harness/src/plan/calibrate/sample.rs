//! The rows of a table that real runs use: enough to measure, and few enough to be quick.

use std::sync::Arc;

use castally_scenario::data::{Contents, Texts};

/// The part of the sample that costs are measured on. Checks use other parts.
pub const CALIBRATED_PART: f64 = 2.0 / 3.0;
const RADIX: usize = 36;

pub struct Sample {
    rows: Arc<Contents>,
    /// The user's own rows, if they were too few and had to be repeated. Only they tell how well
    /// the table compresses.
    pub unrepeated: Option<Arc<Contents>>,
}

impl Sample {
    /// About `bytes` of a table that has rows.
    pub fn of(table: Arc<Contents>, bytes: u64) -> Self {
        match &*table {
            Contents::Map { keys, values } if table.bytes() < bytes / 2 => {
                let copies = bytes / table.bytes().max(table.len() as u64);
                let rows = repeated(keys, values, copies as usize);
                Self { rows: spread_over(&Arc::new(rows), bytes), unrepeated: Some(table) }
            }
            _ => Self { rows: spread_over(&table, bytes), unrepeated: None },
        }
    }

    /// The same rows in another form.
    pub fn map<E>(
        &self,
        convert: impl Fn(&Contents) -> Result<Arc<Contents>, E>,
    ) -> Result<Self, E> {
        let unrepeated = self.unrepeated.as_deref().map(&convert).transpose()?;
        Ok(Self { rows: convert(&self.rows)?, unrepeated })
    }

    /// This fraction of the sample, and at least one row.
    pub fn part(&self, fraction: f64) -> Arc<Contents> {
        spread_over(&self.rows, (self.rows.bytes() as f64 * fraction) as u64)
    }
}

/// Each copy's keys end in its number, so that all stay distinct.
fn repeated(keys: &Texts, values: &Texts, copies: usize) -> Contents {
    let digits = copies.ilog(RADIX) + 1;
    let number = |copy: usize| -> String {
        let digit = |place| (copy / RADIX.pow(place) % RADIX) as u32;
        (0..digits).filter_map(|place| char::from_digit(digit(place), RADIX as u32)).collect()
    };
    let numbered = |copy| {
        let number = number(copy);
        keys.iter().map(move |key| [key, &number].concat())
    };
    Contents::Map {
        keys: (0..copies).flat_map(numbered).collect(),
        values: (0..copies).flat_map(|_| values.iter()).collect(),
    }
}

/// Rows at even distances, since a file's first rows are seldom typical.
fn spread_over(table: &Arc<Contents>, bytes: u64) -> Arc<Contents> {
    if table.bytes() <= bytes {
        return Arc::clone(table);
    }
    let all = table.len();
    let count = ((all as f64 * bytes as f64 / table.bytes() as f64) as usize).max(1);
    let rows = || (0..count).map(move |index| index * all / count);
    let texts = |texts: &Texts| rows().map(|row| texts.get(row)).collect();
    let floats = |floats: &[f64]| rows().map(|row| floats[row]).collect();
    Arc::new(match &**table {
        Contents::Map { keys, values } => {
            Contents::Map { keys: texts(keys), values: texts(values) }
        }
        Contents::Records { keys, places, latitudes, longitudes } => Contents::Records {
            keys: texts(keys),
            places: texts(places),
            latitudes: floats(latitudes),
            longitudes: floats(longitudes),
        },
        Contents::Floats(all) => Contents::Floats(floats(all)),
        Contents::Bytes(all) => Contents::Bytes(all.slice(..count)),
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn table(rows: usize) -> Arc<Contents> {
        let keys = (0..rows).map(|row| format!("{row}")).collect();
        Arc::new(Contents::Map { keys, values: (0..rows).map(|_| "value").collect() })
    }

    fn keys(contents: &Contents) -> Vec<&str> {
        let Contents::Map { keys, .. } = contents else { panic!("not a map") };
        keys.iter().collect()
    }

    #[test]
    fn a_small_table_is_repeated_with_distinct_keys() {
        let sample = Sample::of(table(12), 10_000);
        let whole = sample.part(1.0);
        assert!((9_500..=10_500).contains(&whole.bytes()), "{}", whole.bytes());
        assert_eq!(HashSet::<&str>::from_iter(keys(&whole)).len(), whole.len());
        assert_eq!(sample.unrepeated.unwrap().len(), 12);
    }

    #[test]
    fn a_large_table_is_sampled_from_end_to_end() {
        let sample = Sample::of(table(10_000), 1_000);
        assert!(sample.unrepeated.is_none());
        assert!(keys(&sample.part(1.0)).last().unwrap().parse::<u32>().unwrap() > 9_800);
        assert_eq!(sample.part(0.0).len(), 1);
    }
}
