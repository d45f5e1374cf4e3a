//! The windows of a stream, for each point.

use super::scenario::{Layout, head};
use crate::{
    Point, Verdict,
    analysis::{Row, Sweep, listed},
    chart::stream,
    counted,
    page::Page,
    tables::{
        first,
        windows::{self, Windows},
    },
};

const MOST_OPEN_POINTS: usize = 4;
const MOST_POINTS: usize = 100;
const MOST_OPEN_WINDOWS: usize = 16;
const MOST_WINDOWS: usize = 200;

pub fn add(page: &mut Page, sweep: &Sweep, layout: Layout) {
    let all = sweep.rows.iter().map(|row| (row, windows::of(row.point)));
    let mut streams = Vec::from_iter(all.filter(|(_, windows)| !windows.is_empty()));
    if streams.is_empty() {
        return;
    }
    (layout.heading)(page, "Windows").note(super::ONE_SAMPLE);
    streams.sort_by_key(|(row, _)| row.point.verdict != Verdict::Fail);
    let (mut open, more) = first(streams, MOST_POINTS, "point");
    let folded = open.split_off(open.len().min(MOST_OPEN_POINTS));
    open.iter().for_each(|(row, windows)| of_point(page, sweep, row, windows, layout));
    if !folded.is_empty() {
        page.fold(format!("The windows of {}", counted(folded.len(), "more point")), |page| {
            folded.iter().for_each(|(row, windows)| of_point(page, sweep, row, windows, layout));
        });
    }
    page.notes(more);
}

fn of_point(page: &mut Page, sweep: &Sweep, row: &Row, windows: &Windows, layout: Layout) {
    let title = format!("Windows{}", sweep.at(row));
    if layout.with_charts {
        page.figures([stream(&title, windows)]);
    }
    page.notes(sums(row.point, windows));
    if row.point.windows.is_empty() {
        page.note("This results file does not say which version of a table each window read.");
    }
    let table = |page: &mut Page| head(page, windows::grid(windows), MOST_WINDOWS, "window");
    if layout.with_charts && windows.len() <= MOST_OPEN_WINDOWS {
        table(page);
    } else {
        page.fold(format!("{title}, as a table"), table);
    }
}

/// The totals over the whole stream, of the kinds for which adding up the windows gives one.
fn sums(point: &Point, windows: &Windows) -> Option<String> {
    let additive = point.accumulators.iter().filter(|(_, it)| matches!(&*it.kind, "count" | "sum"));
    let sums = additive.filter_map(|(name, result)| {
        let totals = result.readings.iter().map(|it| it.observed.as_i64().map(i128::from));
        Some(format!("{name} {}", totals.sum::<Option<i128>>()?))
    });
    let sums = Some(listed(sums)).filter(|sums| !sums.is_empty())?;
    Some(format!("Summed over {}: {sums}.", counted(windows.len(), "window")))
}
