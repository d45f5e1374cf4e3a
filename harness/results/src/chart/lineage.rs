//! A lineage as a graph with a row for each step, as `git log --graph` draws commits.
//!
//! Rows keep their text at full size on any screen, and break across pages, however many there are.

use std::collections::HashMap;

use askama::Template;

use crate::{LineageStep, analysis::listed, counted, grid::Tone, printable};

/// In a lineage of more steps than this, a run of steps without marks is folded into one row.
const MOST_UNFOLDED: usize = 25;
const SHORTEST_FOLD: usize = 4;
/// In pixels. Rails move closer together once they would take more than the widest.
const RAIL_GAP: f32 = 16.0;
const WIDEST_RAILS: f32 = 150.0;

#[derive(Template)]
#[template(path = "lineage.html", whitespace = "suppress")]
pub struct Lineage {
    rows: Vec<Row>,
    rails: usize,
}

/// Each edge runs down a rail, which its parent holds until its last child.
struct Row {
    /// More than one if the row is a fold.
    steps: Vec<LineageStep>,
    rail: usize,
    /// The rails of its parents, and whether each reaches it through a shuffle.
    incoming: Vec<(usize, bool)>,
    passing: Vec<usize>,
    has_children: bool,
}

impl Lineage {
    pub fn new(steps: &[LineageStep]) -> Self {
        let runs = folded(steps);
        let last_child: HashMap<u32, usize> = (runs.iter().enumerate())
            .flat_map(|(row, run)| run[0].parents.iter().map(move |&parent| (parent, row)))
            .collect();
        let mut holders: Vec<Option<u32>> = Vec::new();
        let mut rows = Vec::new();
        for (row, run) in runs.into_iter().enumerate() {
            let (top, id) = (&run[0], run[run.len() - 1].id);
            let is_needed = |id: &u32| last_child.get(id).is_some_and(|&child| child > row);
            let held = holders.iter().enumerate().filter_map(|(rail, it)| Some((rail, (*it)?)));
            let incoming = held.clone().filter(|(_, holder)| top.parents.contains(holder));
            let incoming = incoming
                .map(|(rail, parent)| (rail, top.shuffled_parents.contains(&parent)))
                .collect();
            let passing: Vec<usize> = held.filter(|(_, it)| is_needed(it)).map(|it| it.0).collect();

            holders.iter_mut().for_each(|holder| *holder = holder.filter(is_needed));
            let rail = holders.iter().position(Option::is_none).unwrap_or(holders.len());
            holders.resize(holders.len().max(rail + 1), None);
            holders[rail] = Some(id).filter(is_needed);
            rows.push(Row {
                steps: run.to_vec(),
                rail,
                incoming,
                passing,
                has_children: is_needed(&id),
            });
        }
        Self { rows, rails: holders.len() }
    }

    fn x(&self, rail: &usize) -> i32 {
        8 + (*rail as f32 * RAIL_GAP.min(WIDEST_RAILS / self.rails as f32)) as i32
    }
}

impl Row {
    fn class(&self) -> &'static str {
        match &self.steps[0] {
            step if step.is_blamed => "blamed",
            step if !marks(step).is_empty() => "marked",
            _ => "",
        }
    }

    fn summary(&self) -> String {
        let operations = crate::analysis::distinct(self.steps.iter().map(|it| &it.operation));
        let text =
            format!("{} in a chain: {}", counted(self.steps.len(), "step"), listed(operations));
        printable(&text).into_owned()
    }
}

/// The steps one by one, but for long chains with no mark, fork or join, which stay together.
fn folded(steps: &[LineageStep]) -> Vec<&[LineageStep]> {
    let mut children: HashMap<u32, usize> = HashMap::new();
    steps.iter().flat_map(|it| &it.parents).for_each(|&it| *children.entry(it).or_default() += 1);
    let is_plain = |step: &LineageStep| step.parents.len() == 1 && marks(step).is_empty();
    let chains = steps.chunk_by(|above, below| {
        is_plain(above)
            && is_plain(below)
            && below.parents == [above.id]
            && children[&above.id] == 1
    });
    let folds = |chain: &[_]| steps.len() > MOST_UNFOLDED && chain.len() >= SHORTEST_FOLD;
    chains.flat_map(|chain| chain.chunks(if folds(chain) { chain.len() } else { 1 })).collect()
}

fn marks(step: &LineageStep) -> Vec<(Tone, String)> {
    let flags = [
        (step.is_blamed, Tone::Bad, "a problem starts here"),
        (!step.shuffled_parents.is_empty(), Tone::Muted, "after a shuffle"),
        (step.is_cached, Tone::Muted, "cached"),
    ];
    let lists = [
        (&step.adds, Tone::Plain, "adds to"),
        (&step.broadcasts, Tone::Plain, "reads broadcast"),
        (&step.faults, Tone::Caution, "injected fault:"),
    ];
    let named = lists.into_iter().flat_map(|(names, tone, lead)| {
        names.iter().map(move |name| (tone, format!("{lead} {}", printable(name))))
    });
    let flags = flags.into_iter().filter(|it| it.0).map(|(_, tone, text)| (tone, text.into()));
    flags.chain(named).collect()
}

/// The line that made a step and, in words, the edges that lead to it.
fn origin(step: &LineageStep) -> String {
    let parents = listed(step.parents.iter().map(|id| format!("#{id}")));
    let parents = (!step.parents.is_empty()).then(|| format!("from {parents}"));
    let location = step.location.iter().map(|it| printable(it).into_owned());
    location.chain(parents).collect::<Vec<_>>().join(", ")
}
