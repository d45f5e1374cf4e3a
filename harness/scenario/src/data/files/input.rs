//! Builds the input from the rows of a user's file.

use std::path::Path;

use super::{
    numbers::{Number, may_group_thousands, push_flag},
    rows::{Place, Row, Sink, Wanted},
};
use crate::{
    Malformed,
    data::{
        Column, DataError, Table, Texts,
        error::quoted,
        needs::{Forms, Needs},
    },
};

pub(in crate::data) fn input(
    path: &Path,
    needs: &Needs,
    malformed: Malformed,
) -> Result<Table, DataError> {
    let names: Vec<_> = needs.0.keys().map(String::as_str).collect();
    let columns = needs.0.iter().map(|(name, &forms)| Growing::new(name, forms)).collect();
    let mut input =
        Input { columns, policy: malformed, table: Table::default(), first: None, grouping: false };
    super::read(path, Wanted { columns: &names, rest: false }, &mut input)?;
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
    name: &'a str,
    forms: Forms,
    column: Column,
    /// The number in the current row, which is kept only if the whole row is sound.
    number: Number,
    points: Points,
}

/// What the points in a column's numbers have turned out to mean.
enum Points {
    Unseen,
    Doubtful(DataError),
    Decimal,
}

impl<'a> Growing<'a> {
    fn new(name: &'a str, forms: Forms) -> Self {
        Self {
            name,
            forms,
            column: Column::default(),
            number: Number::Missing,
            points: Points::Unseen,
        }
    }

    fn weigh_point(&mut self, cell: &str, place: Place) {
        if !may_group_thousands(cell) {
            self.points = Points::Decimal;
        } else if let Points::Unseen = self.points {
            let (thousands, cell, name) = (cell.replace('.', ""), quoted(cell), quoted(self.name));
            let problem = format!("{cell} in column {name} may mean {thousands} or a fraction");
            let fix = "write numbers without thousands points, or separate the fields with commas";
            self.points = Points::Doubtful(DataError::new(problem).fix(fix).at(place));
        }
    }
}

impl Sink for Input<'_> {
    #[inline]
    fn row(&mut self, place: Place, row: Row) -> Result<(), DataError> {
        if self.table.rows == u32::MAX as usize {
            return Err(DataError::new(format!("an input has at most {} rows", u32::MAX)).at(place));
        }
        let cells = match row.and_then(|cells| self.parse_numbers(cells, place).map(|()| cells)) {
            Ok(cells) => Some(cells),
            Err(error) if self.policy == Malformed::Keep => {
                self.first.get_or_insert_with(|| error.at(place));
                None
            }
            Err(error) => {
                let keep = "to count such rows instead, set `malformed = \"keep\"` under [input]";
                return Err(error.fix(keep).at(place));
            }
        };
        for (index, Growing { forms, column, number, .. }) in self.columns.iter_mut().enumerate() {
            if forms.text {
                column.texts.push(cells.map_or("", |cells| cells.get(index)));
            }
            if forms.numbers {
                cells.map_or(Number::Missing, |_| *number).push_to(column);
            }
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
    fn parse_numbers(&mut self, cells: &Texts, place: Place) -> Result<(), DataError> {
        for (column, cell) in self.columns.iter_mut().zip(cells.iter()) {
            if column.forms.numbers {
                column.number = Number::parse(cell, column.name, column.forms.whole)?;
                if self.grouping && cell.contains('.') {
                    column.weigh_point(cell, place);
                }
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Table, DataError> {
        if let Some(error) = self.first.filter(|_| !self.table.malformed.contains(&false)) {
            return Err(error.fix("no row of the file is sound, so none was kept"));
        }
        for Growing { name, column, points, .. } in self.columns {
            if let Points::Doubtful(error) = points {
                return Err(error);
            }
            self.table.columns.insert(name.into(), column);
        }
        Ok(self.table)
    }
}
