//! Whether paced jobs kept up with the add rate that each was asked for, in sentences.

use super::{
    Sweep, grouped, listed,
    metrics::{ACHIEVED, ASKED, SUSTAINED, fell_behind, measured},
};
use crate::{Point, Unit, counted, statistics::median};

/// An asked rate, and the points that were measured at it.
type Rate<'a> = (f64, Vec<&'a Point>);

pub fn pace(sweep: &Sweep) -> Option<String> {
    let paced = sweep.points().filter(|point| measured(point, SUSTAINED).is_some());
    let rates = grouped(paced.filter_map(|it| Some((measured(it, ASKED)?.median.to_bits(), it))));
    let mut rates: Vec<Rate> =
        rates.into_iter().map(|(rate, points)| (f64::from_bits(rate), points)).collect();
    rates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (missed, held): (Vec<Rate>, Vec<Rate>) =
        rates.into_iter().partition(|(_, points)| points.iter().any(|it| fell_behind(it)));

    let mut sentences = Vec::from_iter(kept_up(&held));
    let mut missed = missed.iter();
    let (lowest, highest) = (missed.next(), missed.next_back());
    sentences.extend(lowest.into_iter().chain(highest).map(behind));
    if missed.len() > 0 {
        let rates = counted(missed.len(), "rate");
        sentences.push(format!("Points also fell behind at {rates} between those."));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn kept_up(rates: &[Rate]) -> Option<String> {
    let points = || rates.iter().flat_map(|(_, points)| points);
    let count = counted(points().count(), "point");
    let sentence = match rates {
        [] => return None,
        [(rate, _)] => format!("{count} kept up with an add rate of {}", show(*rate)),
        _ => {
            let each = rates.iter().map(|(rate, at)| format!("{} at {}", at.len(), show(*rate)));
            format!("{count} kept up with the add rate asked of each: {}", listed(each))
        }
    };
    let stumbled = points().filter_map(|point| measured(point, SUSTAINED));
    Some(match stumbled.filter(|it| it.samples.contains(&0.0)).count() {
        0 => format!("{sentence}."),
        some => format!("{sentence}. {some} of them did so only in most samples."),
    })
}

fn behind((rate, points): &Rate) -> String {
    let slow = || points.iter().filter(|point| fell_behind(point));
    let achieved = Vec::from_iter(slow().filter_map(|it| Some(measured(it, ACHIEVED)?.median)));
    let typically = if achieved.len() > 1 { "a median of " } else { "" };
    let achieving = median(&achieved).map(|it| format!(", achieving {typically}{}", show(it)));
    format!(
        "At {}, {} of {} fell behind{}.",
        show(*rate),
        slow().count(),
        counted(points.len(), "point"),
        achieving.unwrap_or_default()
    )
}

fn show(rate: f64) -> String {
    Unit::PerSecond.show(rate)
}
