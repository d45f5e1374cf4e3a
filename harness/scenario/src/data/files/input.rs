//! Builds the input from the rows of a user's file.

use super::{
    Origin,
    rows::{Place, Row, Sink, Wanted},
};
use crate::{
    Malformed, Number,
    data::{
        DataError, Table, Texts,
        builder::{BadCell, ColumnBuilder, push_flag},
        error::quoted,
        needs::Needs,
    },
};

pub(in crate::data) fn input(
    origin: &Origin,
    needs: &Needs,
    malformed: Malformed,
) -> Result<Table, DataError> {
    let names: Vec<_> = needs.columns.keys().map(String::as_str).collect();
    let columns = needs.columns.iter().map(|(name, &forms)| Growing {
        builder: ColumnBuilder::new(name, forms),
        number: None,
        points: Points::Unseen,
        first_bad_cell: None,
    });
    let mut input = Input {
        columns: columns.collect(),
        policy: malformed,
        table: Table::default(),
        first: None,
        grouping: false,
    };
    super::read(origin, Wanted { columns: &names, rest: false, required: 0 }, &mut input)?;
    input.finish()
}

struct Input<'a> {
    columns: Vec<Growing<'a>>,
    policy: Malformed,
    table: Table,
    /// What is wrong with the first malformed row.
    first: Option<DataError>,
    /// Whether a point may set off thousands.
    grouping: bool,
}

struct Growing<'a> {
    builder: ColumnBuilder<'a>,
    /// The number in the current row, which is kept only if the whole row is sound.
    number: Option<Number>,
    points: Points,
    first_bad_cell: Option<DataError>,
}

/// What the points in a column's numbers have turned out to mean.
enum Points {
    Unseen,
    Doubtful(DataError),
    Decimal,
}

impl Growing<'_> {
    fn weigh_point(&mut self, cell: &str, place: Place) {
        if !may_group_thousands(cell) {
            self.points = Points::Decimal;
        } else if let Points::Unseen = self.points {
            let (thousands, cell, name) =
                (cell.replace('.', ""), quoted(cell), quoted(self.builder.name));
            let problem = format!("{cell} in column {name} may mean {thousands} or a fraction");
            let fix = "write numbers without thousands points, or separate the fields with commas";
            self.points = Points::Doubtful(DataError::new(problem).fix(fix).at(place));
        }
    }
}

/// Whether a number with a point may be a whole one with its thousands set off, as `1.200` may.
fn may_group_thousands(cell: &str) -> bool {
    let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    cell.trim().trim_start_matches('-').split_once('.').is_some_and(|(before, after)| {
        let before_fits = (1..=3).contains(&before.len()) && !before.starts_with('0');
        before_fits && after.len() == 3 && digits(before) && digits(after)
    })
}

impl Sink for Input<'_> {
    #[inline]
    fn row(&mut self, place: Place, row: Row) -> Result<(), DataError> {
        if self.table.rows == u32::MAX as usize {
            return Err(DataError::new(format!("an input has at most {} rows", u32::MAX)).at(place));
        }
        let row = row.map_err(BadCell::Malformed);
        let cells = match row.and_then(|cells| self.parse_numbers(cells, place).map(|()| cells)) {
            Ok(cells) => Some(cells),
            Err(BadCell::Unreadable(error)) => return Err(error.at(place)),
            Err(BadCell::Malformed(error)) if self.policy == Malformed::Keep => {
                self.first.get_or_insert_with(|| error.at(place));
                None
            }
            Err(BadCell::Malformed(error)) => {
                let keep = "to count such rows instead, set `malformed = \"keep\"` under [input]";
                return Err(error.fix(keep).at(place));
            }
        };
        for (index, Growing { builder, number, .. }) in self.columns.iter_mut().enumerate() {
            let (cell, number) = cells.map_or(("", None), |cells| (cells.get(index), *number));
            builder.push(cell, number).map_err(|error| error.at(place))?;
        }
        push_flag(&mut self.table.malformed, self.table.rows, cells.is_none());
        self.table.rows += 1;
        Ok(())
    }

    fn expect_grouping_points(&mut self) {
        self.grouping = true;
    }
}

impl Input<'_> {
    #[inline]
    fn parse_numbers(&mut self, cells: &Texts, place: Place) -> Result<(), BadCell> {
        for (column, cell) in self.columns.iter_mut().zip(cells.iter()) {
            column.number = column.builder.parse(cell).inspect_err(|bad| {
                if let BadCell::Malformed(error) = bad {
                    column.first_bad_cell.get_or_insert_with(|| error.clone().at(place));
                }
            })?;
            if self.grouping && column.number.is_some() && cell.contains('.') {
                column.weigh_point(cell, place);
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Table, DataError> {
        if let Some(error) = self.first.filter(|_| !self.table.malformed.contains(&false)) {
            return Err(error.fix("no row of the file is sound, so none was kept"));
        }
        for Growing { builder, points, first_bad_cell, .. } in self.columns {
            if let Points::Doubtful(error) = points {
                return Err(error);
            }
            if let Some(error) = first_bad_cell.filter(|_| !builder.column.missing.contains(&false))
            {
                return Err(error.fix("no cell of the column holds a number"));
            }
            self.table.columns.insert(builder.name.into(), builder.column);
        }
        Ok(self.table)
    }
}
