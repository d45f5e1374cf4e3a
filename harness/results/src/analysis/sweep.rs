//! The points of one scenario, arranged along the axes in which they differ.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::{distinct, grouped, listed, method};
use crate::{Point, Results, ScenarioRecord, counted};

/// A level of each dimension, or `None` where an axis does not apply.
pub type Place = Vec<Option<usize>>;

pub struct Sweep<'a> {
    pub name: &'a str,
    pub record: Option<&'a ScenarioRecord>,
    /// The axes in which the points differ, and last the backend if they differ in that.
    pub dimensions: Vec<Dimension<'a>>,
    /// The axes that have one value throughout, as after `--only`.
    pub fixed: Vec<(&'a str, &'a str)>,
    pub rows: Vec<Row<'a>>,
    by_place: HashMap<Place, usize>,
    /// Each set of dimensions that applies to some point, the fullest first.
    shapes: Vec<Vec<bool>>,
}

pub struct Row<'a> {
    pub point: &'a Point,
    pub place: Place,
    tables_on_demand: Vec<&'a str>,
}

impl<'a> Row<'a> {
    /// The tables that are fetched on demand, if that changes what the metric means.
    pub fn on_demand(&self, metric: &str) -> &[&'a str] {
        if method::depends_on_fetching(metric) { &self.tables_on_demand } else { &[] }
    }

    /// Whether the metric means the same at both points.
    pub fn is_measured_like(&self, other: &Self, metric: &str) -> bool {
        let (ours, theirs) = (self.point, other.point);
        ours.simulated == theirs.simulated
            && self.on_demand(metric) == other.on_demand(metric)
            && (ours.backend != theirs.backend || method::of(ours) == method::of(theirs))
    }
}

pub struct Dimension<'a> {
    pub key: &'a str,
    pub levels: Vec<Level<'a>>,
}

pub struct Level<'a> {
    pub label: &'a str,
    pub number: Option<f64>,
    rows: Vec<usize>,
}

const BACKEND: &str = "backend";

impl<'a> Dimension<'a> {
    fn new(key: &'a str, points: &[&'a Point]) -> Self {
        let label = |point: &'a Point| {
            if key == BACKEND { Some(&point.backend) } else { point.labels.get(key) }
        };
        let labelled =
            points.iter().zip(0..).filter_map(|(point, row)| Some((label(point)?.as_str(), row)));
        let level = |(label, rows): (&'a str, Vec<usize>)| Level {
            label,
            number: points[rows[0]].params.get(key).and_then(Value::as_f64),
            rows,
        };
        let mut levels: Vec<Level> = grouped(labelled).into_iter().map(level).collect();
        levels
            .sort_by(|a, b| a.number.unwrap_or(f64::MAX).total_cmp(&b.number.unwrap_or(f64::MAX)));
        Self { key, levels }
    }

    pub fn is_backend(&self) -> bool {
        self.key == BACKEND
    }

    pub fn is_numeric(&self) -> bool {
        self.levels.iter().all(|level| level.number.is_some())
    }

    /// Whether it sets how much work there is, so that no level of it "wins", unlike a serializer.
    pub fn is_load(&self) -> bool {
        let named = |ends: &[&str]| ends.iter().any(|end| self.key.ends_with(end));
        named(&["add_rate", ".link"]) || self.is_numeric() && !named(&["block_size", "partitions"])
    }

    /// The key without its table: `serializer`.
    pub fn short_key(&self) -> &'a str {
        self.key.rsplit('.').next().unwrap_or(self.key)
    }

    pub fn label(&self, level: Option<usize>) -> &'a str {
        level.map_or("-", |level| self.levels[level].label)
    }
}

impl<'a> Sweep<'a> {
    /// One for each scenario that has points.
    pub fn all(results: &'a Results) -> Vec<Self> {
        let records: HashMap<&str, _> =
            results.scenarios.iter().map(|it| (&*it.name, it)).collect();
        let scenarios = grouped(results.points.iter().map(|point| (&*point.scenario, point)));
        let sweep =
            |(name, points): (_, Vec<_>)| Self::new(name, records.get(name).copied(), &points);
        scenarios.into_iter().map(sweep).collect()
    }

    fn new(name: &'a str, record: Option<&'a ScenarioRecord>, points: &[&'a Point]) -> Self {
        let declared = record.iter().flat_map(|record| &record.axes);
        let keys = declared.chain(points.iter().flat_map(|point| point.labels.keys()));
        let keys = distinct(keys.map(String::as_str).filter(|key| *key != BACKEND));
        let (mut dimensions, mut fixed) = (Vec::new(), Vec::new());
        for key in keys.into_iter().chain([BACKEND]) {
            let dimension = Dimension::new(key, points);
            match &dimension.levels[..] {
                [] => {}
                [only] if only.rows.len() == points.len() => fixed.push((key, only.label)),
                _ => dimensions.push(dimension),
            }
        }
        let row = |&point| Row {
            point,
            place: vec![None; dimensions.len()],
            tables_on_demand: method::tables_on_demand(point, record),
        };
        let mut rows: Vec<Row> = points.iter().map(row).collect();
        for (index, dimension) in dimensions.iter().enumerate() {
            for (level, Level { rows: members, .. }) in dimension.levels.iter().enumerate() {
                members.iter().for_each(|&row| rows[row].place[index] = Some(level));
            }
        }
        let by_place =
            rows.iter().zip(0..).map(|(row, index)| (row.place.clone(), index)).collect();
        let shapes: BTreeSet<Vec<bool>> =
            rows.iter().map(|row| row.place.iter().map(Option::is_some).collect()).collect();
        let shapes = shapes.into_iter().rev().collect();
        Self { name, record, dimensions, fixed, rows, by_place, shapes }
    }

    /// The same points as one sweep for each name that `part` gives them.
    pub fn split(&self, part: impl Fn(&Point) -> String) -> Vec<(String, Self)> {
        let parts = grouped(self.points().map(|point| (part(point), point))).into_iter();
        parts.map(|(name, points)| (name, Self::new(self.name, self.record, &points))).collect()
    }

    /// The dimension of the backend, if there is more than one.
    pub fn backends(&self) -> Option<usize> {
        self.dimensions.iter().position(Dimension::is_backend)
    }

    pub fn points(&self) -> impl Iterator<Item = &'a Point> {
        self.rows.iter().map(|row| row.point)
    }

    pub fn rows_at(&self, dimension: usize, level: usize) -> impl Iterator<Item = &Row<'a>> {
        self.dimensions[dimension].levels[level].rows.iter().map(|&row| &self.rows[row])
    }

    /// The point at a place, or the one that stands for it because an axis does not apply there,
    /// as a serializer may not on Spark. The `required` dimension must apply.
    pub fn covering(&self, place: &Place, required: Option<usize>) -> Option<&Row<'a>> {
        let mut shapes = self.shapes.iter().filter(|shape| required.is_none_or(|it| shape[it]));
        shapes.find_map(|shape| {
            let applying =
                place.iter().zip(shape).map(|(level, applies)| level.filter(|_| *applies));
            self.by_place.get(&applying.collect::<Place>()).map(|&row| &self.rows[row])
        })
    }

    /// The point that differs from `row` only in having this level of a dimension.
    pub fn moved(&self, row: &Row, dimension: usize, level: usize) -> Option<&Row<'a>> {
        let mut place = row.place.clone();
        place[dimension] = Some(level);
        self.covering(&place, Some(dimension))
    }

    /// The points at two levels of a dimension, paired so that other things are equal.
    pub fn pairs(&self, dimension: usize, from: usize, to: usize) -> Vec<(&Row<'a>, &Row<'a>)> {
        let across = |from, to| {
            let rows = self.rows_at(dimension, from);
            rows.filter_map(move |row| Some((row, self.moved(row, dimension, to)?)))
        };
        let applying = |row: &Row| row.place.iter().flatten().count();
        let only_backwards = across(to, from).filter(|(to, from)| applying(from) < applying(to));
        across(from, to).chain(only_backwards.map(|(to, from)| (from, to))).collect()
    }

    /// Where a point lies, but for some dimensions: `size 1MiB, serializer json`.
    pub fn describe(&self, row: &Row, except: &[usize]) -> String {
        let kept = self.dimensions.iter().zip(&row.place).enumerate();
        let kept = kept.filter(|(index, (_, level))| level.is_some() && !except.contains(index));
        let named = kept.map(|(index, (dimension, level))| {
            format!("{} {}", self.title(index), dimension.label(*level))
        });
        named.collect::<Vec<_>>().join(", ")
    }

    /// ` at size 1MiB, serializer json`, or nothing for the only point.
    pub fn at(&self, row: &Row) -> String {
        let place = self.describe(row, &[]);
        if place.is_empty() { place } else { format!(" at {place}") }
    }

    /// What ran: `24 points on Spark`, with any axis that was held at one value.
    pub fn extent(&self) -> String {
        if let [Row { point: Point { application: Some(application), .. }, .. }] = &self.rows[..] {
            return application.command.clone();
        }
        let backends = grouped(self.points().map(|point| (&point.backend, point.simulated)));
        let backends = backends.iter().map(|(name, simulated)| match name.as_str() {
            "local" => "castally's engine (local)".into(),
            "sim" => "castally's simulator (sim)".into(),
            "spark" => "Spark".into(),
            _ => format!("{name}{}", if simulated.contains(&true) { " (simulated)" } else { "" }),
        });
        let fixed = self
            .fixed
            .iter()
            .filter(|(key, _)| *key != BACKEND)
            .map(|(key, label)| format!(", {key}={label}"));
        format!(
            "{} on {}{}",
            counted(self.rows.len(), "point"),
            listed(backends),
            fixed.collect::<String>()
        )
    }

    /// The short key of a dimension, unless another has the same.
    pub fn title(&self, dimension: usize) -> &'a str {
        let dimension = &self.dimensions[dimension];
        let alike = self.dimensions.iter().filter(|it| it.short_key() == dimension.short_key());
        if alike.count() == 1 { dimension.short_key() } else { dimension.key }
    }
}
