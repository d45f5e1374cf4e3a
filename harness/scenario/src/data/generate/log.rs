//! The generated access log.

use castally_engine::Random;
use fake::{
    Fake,
    faker::{internet::en::Username, lorem::en::Word},
};

use super::{Addresses, Purpose};
use crate::{
    Malformed,
    data::{
        CellType, Column, DataError, Numbers, Table, Texts, Word,
        error::{quoted, suggest_column},
        needs::{Forms, Needs},
    },
};

const VISITORS: usize = 100_000;
/// The first visitors, who make a quarter of all requests besides their usual share.
const REGULARS: usize = 64;
const NAMES: usize = 500;
const PATHS: usize = 2_000;

/// A column of the generated log.
#[derive(Clone, Copy, Debug)]
pub struct LogColumn {
    pub name: &'static str,
    /// `Text`, `Int` or `Float`. Any column can be read as text.
    pub holds: CellType,
    pub description: &'static str,
}

/// The columns of the generated log.
pub const LOG_COLUMNS: &[LogColumn] = {
    use CellType::{Float, Int, Text};
    const fn column(name: &'static str, holds: CellType, description: &'static str) -> LogColumn {
        LogColumn { name, holds, description }
    }
    &[
        column("ip", Text, "One of 100,000 addresses, a few of them very common"),
        column("user", Text, "One of 50,000 user names, each seen from two addresses"),
        column("email", Text, "The user's address, empty for one user in ten"),
        column("session", Text, "40 hexadecimal digits, one session for each address"),
        column("method", Text, "GET, POST, PUT or DELETE"),
        column("path", Text, "One of about 2,000 paths, a third of them under /api"),
        column("status", Int, "The HTTP status: 7% are 4xx and 3% are 5xx"),
        column("bytes", Int, "The size of the response, from 200 to about 500,000"),
        column("response_ms", Int, "The response time, with 2% over 5,000"),
        column("amount", Float, "A price with two decimals, from 0.5 to about 1,000"),
    ]
};

pub(in crate::data) fn log(
    seed: u64,
    rows: u64,
    needs: &Needs,
    malformed: Malformed,
) -> Result<Table, DataError> {
    let too_many = |_| DataError::new(format!("an input has at most {} records", u32::MAX));
    let rows = u32::try_from(rows).map_err(too_many)? as usize;
    let mut table = Table { rows, ..Table::default() };
    if malformed == Malformed::Keep {
        let mut random = Purpose::Malformed.random(seed, &[]);
        let flags: Vec<_> = (0..rows).map(|_| random.below(100) == 0).collect();
        if flags.contains(&true) {
            table.malformed = flags;
        }
    }
    for (name, &forms) in &needs.columns {
        check(name, forms)?;
        let column = Log { seed, table: &table, forms }.column(name);
        table.columns.insert(name.clone(), column);
    }
    Ok(table)
}

fn check(name: &str, forms: Forms) -> Result<(), DataError> {
    let Some(column) = LOG_COLUMNS.iter().find(|column| column.name == name) else {
        let names: Vec<_> = LOG_COLUMNS.iter().map(|column| column.name).collect();
        let problem = format!("the generated log has no column {}", quoted(name));
        return Err(DataError::new(problem).fix(suggest_column(name, &names)));
    };
    let lacks = match column.holds {
        CellType::Text if forms.numbers => "numbers",
        CellType::Float if forms.whole => "whole numbers",
        _ => return Ok(()),
    };
    let problem = format!("column `{name}` of the generated log does not hold {lacks}");
    Err(DataError::new(problem).fix("`status`, `bytes` and `response_ms` do"))
}

/// Makes one column of `table`.
struct Log<'a> {
    seed: u64,
    table: &'a Table,
    forms: Forms,
}

impl Log<'_> {
    fn column(&self, name: &str) -> Column {
        let seed = self.seed;
        match name {
            "ip" => {
                let addresses = Addresses::new(seed);
                self.by_visitor(15, |visitor, text| addresses.append(visitor as u32, text))
            }
            "user" | "email" => self.users(name == "email"),
            "session" => self.by_visitor(40, |visitor, text| {
                let mut random = Purpose::Sessions.random(seed, &[visitor as u32]);
                let (first, second, third) = (random.bits(), random.bits(), random.bits() as u32);
                *text += &format!("{first:016x}{second:016x}{third:08x}");
            }),
            "method" => {
                let methods = percentiles([("GET", 80), ("POST", 14), ("PUT", 4), ("DELETE", 2)]);
                let draw = |random: &mut Random| random.below(100);
                self.texts(Purpose::Methods, 6, 100, draw, |id, text| *text += methods[id])
            }
            "path" => self.paths(),
            "status" => {
                let fine = [(200, 80), (204, 2), (302, 3), (304, 5)];
                let failed = [(400, 1), (403, 1), (404, 5), (500, 2), (503, 1)];
                let statuses = percentiles(fine.into_iter().chain(failed));
                self.ints(Purpose::Statuses, |random| statuses[random.below(100)])
            }
            "bytes" => self.ints(Purpose::Sizes, |random| 200 + long_tail(random, 500_000)),
            "response_ms" => self.ints(Purpose::Times, |random| match random.below(50) {
                0 => 5_001 + long_tail(random, 25_000),
                _ => 2 + long_tail(random, 2_000),
            }),
            "amount" => self.amounts(),
            _ => unreachable!("{name} is in LOG_COLUMNS but is never made"),
        }
    }

    fn users(&self, as_email: bool) -> Column {
        let names = Purpose::Names.pool(self.seed, NAMES, |rng| Username().fake_with_rng(rng));
        self.by_visitor(if as_email { 28 } else { 18 }, |visitor, text| {
            let user = visitor % (VISITORS / 2);
            let name = names.get(user % NAMES);
            if !as_email {
                *text += &format!("{name}{user}");
            } else if user % 10 != 3 {
                *text += &format!("{name}{user}@example.{}", ["com", "net", "org"][user % 3]);
            }
        })
    }

    fn paths(&self) -> Column {
        const WORDS: usize = 200;
        let words = Purpose::Words.pool(self.seed, WORDS, |rng| Word().fake_with_rng(rng));
        let draw = |random: &mut Random| skewed(random.fraction(), PATHS);
        self.texts(Purpose::Paths, 26, PATHS, draw, |id, text| {
            let (word, number) = (words.get(id % WORDS), id + 1);
            *text += &match id % 3 {
                0 => format!("/api/v1/{word}/{number}"),
                1 => format!("/products/{word}-{number}"),
                _ => format!("/static/{word}.{number}.js"),
            };
        })
    }

    fn amounts(&self) -> Column {
        let draw = |random: &mut Random| (50 + long_tail(random, 100_000)) as f64 / 100.0;
        let (floats, column) = self.numbers(Purpose::Amounts, draw, |float| format!("{float:.2}"));
        if !self.forms.decimals {
            return Column { floats, ..column };
        }
        let cents = floats.iter().map(|float| (float * 100.0).round() as i64).collect();
        Column { floats, ints: cents, scale: 2, ..column }
    }

    fn ints(&self, purpose: Purpose, draw: impl Fn(&mut Random) -> i64) -> Column {
        let (ints, column) = self.numbers(purpose, draw, i64::to_string);
        Column { ints, ..column }
    }

    /// The numbers if they are needed, and the rest of their column.
    fn numbers<Number: Default + Word>(
        &self,
        purpose: Purpose,
        draw: impl Fn(&mut Random) -> Number,
        show: impl Fn(&Number) -> String,
    ) -> (Numbers<Number>, Column) {
        let cells = || self.draws(purpose, &draw);
        let (mut numbers, mut column) = (Numbers::default(), Column::default());
        if self.forms.text {
            column.texts =
                cells().map(|cell| cell.as_ref().map(&show).unwrap_or_default()).collect();
        }
        if self.forms.numbers {
            numbers = cells().map(Option::unwrap_or_default).collect();
            column.missing = self.table.malformed.clone();
        }
        (numbers, column)
    }

    /// A column that follows from who made the request.
    fn by_visitor(&self, width: usize, append: impl Fn(usize, &mut String)) -> Column {
        let draw = |random: &mut Random| {
            let bits = random.bits();
            let among = if bits & 3 == 0 { REGULARS } else { VISITORS };
            skewed((bits >> 32) as f64 / (1u64 << 32) as f64, among)
        };
        self.texts(Purpose::Visitors, width, VISITORS, draw, append)
    }

    /// A column of texts of about `width` bytes. Each of the `distinct` ones is written when it
    /// is first drawn, so a short log does not pay for them all.
    fn texts(
        &self,
        purpose: Purpose,
        width: usize,
        distinct: usize,
        draw: impl Fn(&mut Random) -> usize,
        append: impl Fn(usize, &mut String),
    ) -> Column {
        let mut texts = Texts::with_capacity(self.table.rows, self.table.rows * width);
        let (mut known, mut spans) = (String::new(), vec![(u32::MAX, 0); distinct]);
        for id in self.draws(purpose, draw) {
            let Some(id) = id else {
                texts.push("");
                continue;
            };
            let (start, end) = &mut spans[id];
            if *start == u32::MAX {
                *start = known.len() as u32;
                append(id, &mut known);
                *end = known.len() as u32;
            }
            texts.push(&known[*start as usize..*end as usize]);
        }
        Column { texts, ..Column::default() }
    }

    /// One draw a row. A malformed row draws too, so that it changes no other row.
    fn draws<T>(
        &self,
        purpose: Purpose,
        draw: impl Fn(&mut Random) -> T,
    ) -> impl Iterator<Item = Option<T>> {
        let mut random = purpose.random(self.seed, &[]);
        let intact = |row| !self.table.is_malformed(row);
        (0..self.table.rows).map(move |row| intact(row).then_some(draw(&mut random)))
    }
}

/// A rank below `among`, by a power law: the first eighth of the ranks takes half the draws.
fn skewed(fraction: f64, among: usize) -> usize {
    (fraction * fraction * fraction * among as f64) as u32 as usize
}

/// A number below `limit` whose median is a thirty-second of it.
fn long_tail(random: &mut Random, limit: u32) -> i64 {
    let fraction = random.fraction();
    let square = fraction * fraction;
    (square * square * fraction * f64::from(limit)) as i64
}

/// Each item as many times as its share of a hundred.
fn percentiles<T: Copy>(shares: impl IntoIterator<Item = (T, usize)>) -> Vec<T> {
    shares.into_iter().flat_map(|(item, share)| std::iter::repeat_n(item, share)).collect()
}
