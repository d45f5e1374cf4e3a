//! Attempts and faults over time, a lane for each executor.

use std::collections::{BTreeMap, HashSet};

use plotters::{prelude::*, style::text_anchor::HPos};

use super::{
    Axis, FULL_WIDTH, Figure,
    canvas::{self, ALARM, INK, LINE_HEIGHT, Legend, PALETTE, QUIET, RULE, text_width},
};
use crate::{Attempt, FiredFault, Outcome, Unit, counted};

const MOST_LANES: usize = 24;
/// Attempts that overlap on one executor stack up to this deep.
const MOST_TRACKS: usize = 4;
const TRACK_HEIGHT: i32 = 16;
/// Above the tracks of a lane, for the marks of its faults.
const HEADROOM: i32 = 14;
const LEFT: i32 = 96;

const OUTCOMES: [(Outcome, &str, RGBColor); 4] = [
    (Outcome::Succeeded, "succeeded", RGBColor(0x8f, 0xb8, 0xe6)),
    (Outcome::Discarded, "discarded", RGBColor(0xb4, 0xbc, 0xc5)),
    (Outcome::Lost, "lost", PALETTE[1]),
    (Outcome::Failed, "failed", ALARM),
];

#[derive(Default)]
struct Lane<'a> {
    faults: Vec<&'a FiredFault>,
    /// Each with its track.
    attempts: Vec<(&'a Attempt, i32)>,
    /// When each track is free again.
    tracks: Vec<f64>,
}

impl Lane<'_> {
    fn height(&self) -> i32 {
        HEADROOM + TRACK_HEIGHT * self.tracks.len().max(1) as i32 + 4
    }
}

pub fn timeline(title: &str, attempts: &[Attempt], faults: &[FiredFault]) -> Figure {
    let mut lanes = lanes(attempts, faults);
    let left_out = lanes.len().saturating_sub(MOST_LANES);
    lanes.sort_by_key(|(_, lane)| lane.faults.is_empty());
    lanes.truncate(MOST_LANES);
    lanes.sort_by_key(|(executor, _)| *executor);

    let times =
        attempts.iter().flat_map(|it| [it.start, it.end]).chain(faults.iter().map(|it| it.at));
    let scale = Axis::linear("", Unit::Seconds).zoomed().scale(times);
    let span = (LEFT, FULL_WIDTH - 28);
    let seen =
        OUTCOMES.iter().filter(|(outcome, ..)| attempts.iter().any(|it| it.outcome == *outcome));
    let legend = Legend::new(seen.map(|(_, name, colour)| (*name, *colour)), FULL_WIDTH);
    let top = legend.height() + 6;
    let bottom = top + lanes.iter().map(|(_, lane)| lane.height()).sum::<i32>();

    let figure = canvas::draw(title, (FULL_WIDTH, bottom + LINE_HEIGHT + 8), |canvas| {
        legend.draw(canvas);
        for (x, label) in scale.labels_along(span) {
            canvas.line([(x, top), (x, bottom + 4)], RULE, 1);
            canvas.text(label, (x, bottom + 15), HPos::Center, QUIET);
        }
        let mut y = top;
        for (executor, lane) in &lanes {
            let name = executor.map_or("cluster".into(), |executor| format!("executor {executor}"));
            canvas.text(&name, (0, y + HEADROOM + TRACK_HEIGHT / 2 - 1), HPos::Left, QUIET);
            // Shapes that fall on the same pixels are drawn once, and failures over successes.
            for (outcome, _, colour) in OUTCOMES {
                let mut drawn = HashSet::new();
                for (attempt, track) in lane.attempts.iter().filter(|it| it.0.outcome == outcome) {
                    let ends = scale.pixel(attempt.start, span).zip(scale.pixel(attempt.end, span));
                    if let Some((from, to)) =
                        ends.filter(|(from, to)| drawn.insert((from / 2, to / 2, track)))
                    {
                        let y = y + HEADROOM + track * TRACK_HEIGHT;
                        canvas.block(
                            (from, y),
                            ((to - 1).max(from + 2), y + TRACK_HEIGHT - 2),
                            colour,
                        );
                    }
                }
            }
            let mut marks: Vec<_> = lane
                .faults
                .iter()
                .filter_map(|it| Some((scale.pixel(it.at, span)?, &it.kind)))
                .collect();
            marks.sort();
            marks.dedup_by_key(|(x, _)| *x / 3);
            for (index, &(x, kind)) in marks.iter().enumerate() {
                let tip = y + HEADROOM - 1;
                canvas.add(&Polygon::new(
                    [(x - 4, tip - 8), (x + 4, tip - 8), (x, tip)],
                    INK.filled(),
                ));
                let next = marks.get(index + 1).map_or(FULL_WIDTH, |(x, _)| *x);
                if x + 14 + text_width(kind) < next {
                    canvas.text(kind, (x + 7, tip - 6), HPos::Left, INK);
                }
            }
            y += lane.height();
            canvas.line([(0, y - 1), (span.1, y - 1)], RULE, 1);
        }
    });
    let more = if left_out == 0 {
        String::new()
    } else {
        format!(" Not shown: {}.", counted(left_out, "executor"))
    };
    figure.caption(format!(
        "Bars are attempts and triangles are faults, in time since the sample began.{more}"
    ))
}

fn lanes<'a>(attempts: &'a [Attempt], faults: &'a [FiredFault]) -> Vec<(Option<u32>, Lane<'a>)> {
    let mut lanes: BTreeMap<Option<u32>, Lane> = BTreeMap::new();
    for fault in faults {
        lanes.entry(fault.executor).or_default().faults.push(fault);
    }
    let mut in_order: Vec<&Attempt> = attempts.iter().collect();
    in_order.sort_by(|a, b| a.start.total_cmp(&b.start));
    for attempt in in_order {
        let lane = lanes.entry(Some(attempt.executor)).or_default();
        let free = lane.tracks.iter().position(|&free| free <= attempt.start);
        let track = free.unwrap_or(lane.tracks.len()).min(MOST_TRACKS - 1);
        lane.tracks.resize(lane.tracks.len().max(track + 1), 0.0);
        lane.tracks[track] = attempt.end;
        lane.attempts.push((attempt, track as i32));
    }
    lanes.into_iter().collect()
}
