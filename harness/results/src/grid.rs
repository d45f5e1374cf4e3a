//! A table of text, set for a terminal, Markdown or a page.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::text::{escape_markdown, printable};

const GAP: &str = "  ";

#[derive(Clone, Debug, Default)]
pub struct Grid {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Debug, Default)]
pub struct Column {
    /// A smaller line above the title, such as the `broadcast` of `broadcast.ready`.
    pub group: String,
    pub title: String,
    /// Figures are set to the right.
    pub figures: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub text: String,
    /// A quieter remark after the text, such as `±3%`.
    pub aside: String,
    pub tone: Tone,
}

/// What a piece of text means to the reader. The words say it too: colour is never alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
    Caution,
    Muted,
}

impl Tone {
    /// The text with terminal colours, which `anstream` removes where they are not wanted.
    pub fn paint(self, text: &str) -> String {
        let style = match self {
            Self::Plain => Style::new(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Caution => AnsiColor::Yellow.on_default(),
            Self::Muted => Style::new().dimmed(),
        };
        if text.is_empty() { String::new() } else { format!("{style}{text}{style:#}") }
    }
}

impl Column {
    pub fn words(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub fn figures(title: impl Into<String>) -> Self {
        Self { figures: true, ..Self::words(title) }
    }

    pub fn under(self, group: impl Into<String>) -> Self {
        Self { group: group.into(), ..self }
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Cell {
    pub fn aside(self, aside: impl Into<String>) -> Self {
        Self { aside: aside.into(), ..self }
    }

    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }
}

/// The room that a column's texts and asides take in a terminal.
struct Room {
    text: usize,
    aside: usize,
}

impl Grid {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// Aligned columns with terminal colours: print it through `anstream`.
    pub fn styled(&self) -> String {
        let rooms: Vec<Room> = (0..self.columns.len()).map(|index| self.room(index)).collect();
        let line = |cells: &[Cell], heading: bool| {
            let set = cells.iter().zip(&self.columns).zip(&rooms).map(|((cell, column), room)| {
                let (text, aside) =
                    if heading { (room.text + room.aside, 0) } else { (room.text, room.aside) };
                let spaced =
                    if cell.aside.is_empty() { String::new() } else { format!(" {}", cell.aside) };
                padded(&cell.text, cell.tone, text, column.figures)
                    + &padded(&spaced, Tone::Muted, aside, false)
            });
            set.collect::<Vec<_>>().join(GAP).trim_end().to_owned() + "\n"
        };
        let heading = |text: fn(&Column) -> &String| {
            let cells =
                self.columns.iter().map(|column| Cell::from(text(column)).tone(Tone::Muted));
            line(&cells.collect::<Vec<_>>(), true)
        };
        let mut text = String::new();
        if self.columns.iter().any(|column| !column.group.is_empty()) {
            text += &heading(|column| &column.group);
        }
        text += &heading(|column| &column.title);
        text.extend(self.rows.iter().map(|row| line(row, false)));
        text
    }

    /// Aligned columns without colours.
    pub fn plain(&self) -> String {
        without_styles(&self.styled())
    }

    /// A table in GitHub's Markdown.
    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let both = |first: &str, second: &str| escape_markdown(&format!("{first} {second}"));
        let columns = || self.columns.iter();
        let mut text = line(columns().map(|it| both(&it.group, &it.title)).collect());
        text += &line(columns().map(|it| if it.figures { "--:" } else { ":--" }.into()).collect());
        for row in &self.rows {
            let cells = row.iter().map(|cell| match (cell.tone, both(&cell.text, &cell.aside)) {
                (Tone::Bad, text) if !text.is_empty() => format!("**{text}**"),
                (_, text) => text,
            });
            text += &line(cells.collect());
        }
        text
    }

    /// Adds the columns of other grids with as many rows, on the right.
    pub(crate) fn extend(&mut self, others: impl IntoIterator<Item = Self>) {
        for other in others {
            self.columns.extend(other.columns);
            self.rows.iter_mut().zip(other.rows).for_each(|(row, cells)| row.extend(cells));
        }
    }

    /// Whether both would fit side by side in a terminal of this width.
    pub(crate) fn has_room_for(&self, other: &Self, width: usize) -> bool {
        let rooms = [self, other]
            .into_iter()
            .flat_map(|it| (0..it.columns.len()).map(|index| it.room(index)));
        rooms.map(|room| room.text + room.aside + GAP.len()).sum::<usize>() <= width + GAP.len()
    }

    fn room(&self, index: usize) -> Room {
        let cells = || self.rows.iter().filter_map(|row| row.get(index));
        let widest =
            |text: fn(&Cell) -> &String| cells().map(|it| width(text(it))).max().unwrap_or(0);
        let aside = widest(|cell| &cell.aside);
        let aside = aside + usize::from(aside > 0);
        let Column { group, title, .. } = &self.columns[index];
        let heading = width(group).max(width(title));
        Room { text: widest(|cell| &cell.text).max(heading.saturating_sub(aside)), aside }
    }
}

pub(crate) fn without_styles(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

fn width(text: &str) -> usize {
    printable(text).width()
}

fn padded(text: &str, tone: Tone, room: usize, to_the_right: bool) -> String {
    let (padding, text) =
        (" ".repeat(room.saturating_sub(width(text))), tone.paint(&printable(text)));
    if to_the_right { padding + &text } else { text + &padding }
}
