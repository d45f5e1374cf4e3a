//! Attempts and faults over time, a lane for each executor.

use std::collections::BTreeMap;

use super::{
    Axis, Figure,
    canvas::text_width,
    lanes::{self, Lane, NARROWEST, Shape, Side},
};
use crate::{Attempt, FiredFault, Outcome, Point, Unit, counted, text::shortened};

const MOST_LANES: usize = 24;
const MOST_TRACKS: usize = 12;
const TRACK_HEIGHT: i32 = 15;
/// The ends of the axis in hundredths of a percent. What is left is for the last labels.
const SPAN: (i32, i32) = (500, 9200);

const OUTCOMES: [(Outcome, &str); 4] = [
    (Outcome::Succeeded, "succeeded"),
    (Outcome::Failed, "failed"),
    (Outcome::Lost, "lost"),
    (Outcome::Discarded, "discarded"),
];

pub fn timeline(title: &str, point: &Point) -> Figure {
    let Point { attempts, faults, .. } = point;
    let times =
        attempts.iter().flat_map(|it| [it.start, it.end]).chain(faults.iter().map(|it| it.at));
    let scale = Axis::linear("", Unit::Seconds).zoomed().scale(times);
    let percent = |time| scale.pixel(time, SPAN).map(|at| f64::from(at) / 100.0);

    let mut hits: Vec<Vec<&FiredFault>> = vec![Vec::new(); attempts.len()];
    let mut shapes: BTreeMap<Option<u32>, Vec<Shape>> = BTreeMap::new();
    for fault in faults {
        match fault.attempt_among(attempts) {
            Some(index) => hits[index].push(fault),
            None => shapes
                .entry(fault.executor)
                .or_default()
                .extend(percent(fault.at).map(|at| cross(fault, at))),
        }
    }
    for (attempt, hits) in attempts.iter().zip(&hits) {
        let ends = percent(attempt.start).zip(percent(attempt.end));
        shapes
            .entry(Some(attempt.executor))
            .or_default()
            .extend(ends.map(|it| bar(attempt, hits, it)));
    }

    let all: usize = shapes.values().map(Vec::len).sum();
    let mut lanes = Vec::from_iter(shapes);
    lanes.sort_by_key(|(_, shapes)| !shapes.iter().any(|it| it.is_hit));
    lanes.truncate(MOST_LANES);
    lanes.sort_by_key(|(executor, _)| *executor);
    let lanes = Vec::from_iter(lanes.into_iter().map(|(executor, shapes)| Lane {
        name: executor.map_or("whole cluster".into(), |executor| format!("executor {executor}")),
        shapes: stacked(shapes),
    }));
    let drawn: usize = lanes.iter().map(|lane| lane.shapes.len()).sum();

    let on_a_phone = (SPAN.0 * NARROWEST / 10_000, SPAN.1 * NARROWEST / 10_000);
    let fitting = Vec::from_iter(scale.labels_along(on_a_phone).into_iter().map(|(_, it)| it));
    let ticks = scale.ticks.iter().filter(|(_, label)| fitting.contains(&&**label));
    let ticks = ticks.filter_map(|(time, label)| Some((percent(*time)?, label.clone()))).collect();
    let seen =
        OUTCOMES.iter().filter(|(outcome, _)| attempts.iter().any(|it| it.outcome == *outcome));
    let mut caption = "Each bar is one attempt at a task, in time since the sample began: p3 is \
        partition 3. A cross is a fault, on the attempt that it hit."
        .to_owned();
    if drawn < all {
        let all = counted(all, "bar");
        caption +=
            &format!(" Only {drawn} of {all} and crosses fit. Faults and failures come first.");
    }
    lanes::draw(title, &Vec::from_iter(seen.map(|it| it.1)), ticks, lanes).caption(caption)
}

fn bar(attempt: &Attempt, hits: &[&FiredFault], (from, to): (f64, f64)) -> Shape {
    let Attempt { job, stage, partition, attempt: number, .. } = attempt;
    let outcome = OUTCOMES.iter().find(|it| it.0 == attempt.outcome).map_or("", |it| it.1);
    let [start, end] = [attempt.start, attempt.end].map(|time| Unit::Seconds.show(time));
    let mut value = format!(
        "job {job}, stage {stage}, partition {partition}, attempt {number}: {outcome}, {start} to {end}"
    );
    value.extend(hits.iter().map(|fault| format!("\nhit by {}", fault.kind)));
    let (label, is_hit) = (format!("p{partition}"), !hits.is_empty());
    Shape { from, to, class: outcome, is_hit, label, value, ..Shape::default() }
}

/// A fault that hit no one attempt, such as a killed executor.
fn cross(fault: &FiredFault, at: f64) -> Shape {
    Shape {
        from: at,
        to: at,
        class: "failed",
        is_hit: true,
        label: shortened(&fault.kind, 20),
        side: if at > 60.0 { Side::Before } else { Side::After },
        value: format!("{} at {}: {}", fault.kind, Unit::Seconds.show(fault.at), fault.moment),
        ..Shape::default()
    }
}

/// Puts each shape on the first track with room for it and its label, and drops those with none.
fn stacked(mut shapes: Vec<Shape>) -> Vec<Shape> {
    let by_time = |a: &Shape, b: &Shape| a.from.total_cmp(&b.from);
    let rank = |shape: &Shape| (!shape.is_hit, shape.class == "succeeded");
    shapes.sort_by(|a, b| rank(a).cmp(&rank(b)).then(by_time(a, b)));
    let mut tracks = vec![Vec::<(f64, f64)>::new(); MOST_TRACKS];
    shapes.retain_mut(|shape| {
        let label = f64::from(text_width(&shape.label) + 10) * 100.0 / f64::from(NARROWEST);
        let (from, to) = match shape.side {
            Side::Before => (shape.from - label, shape.to + 2.0),
            _ => (shape.from, shape.to + label),
        };
        let has_room = |track: &Vec<(f64, f64)>| track.iter().all(|it| it.1 <= from || to <= it.0);
        let Some(track) = tracks.iter().position(has_room) else { return false };
        tracks[track].push((from, to));
        (shape.top, shape.height) = (track as i32 * TRACK_HEIGHT, TRACK_HEIGHT - 3);
        true
    });
    shapes.sort_by(by_time);
    shapes
}
