//! Every key of a scenario file, declared once.
//!
//! Reading, writing, sweeping, the JSON Schema and the reference page all work from these lists.

mod app;
mod choice;
mod faults;
mod form;
mod job;
mod key;
mod setting;
mod tables;
mod targets;

pub(crate) use app::APP;
pub(crate) use faults::{FAULT, FAULTS, FaultEntry, chance_key};
pub(crate) use form::Form;
pub(crate) use key::{KeyInfo, SectionInfo, Shown};
pub(crate) use setting::Setting;
pub(crate) use tables::{ACCUMULATOR, BROADCAST, CLUSTER, INPUT, JOB, STREAM, TOP};
pub(crate) use targets::{EXPECT, MEASURE, PLAN, SPARK};

use crate::{file::Address, suggest};

/// Every table that has fixed keys, in the order of the reference.
pub(crate) fn sections() -> [&'static SectionInfo; 14] {
    [
        &TOP.info,
        &APP.info,
        &CLUSTER.info,
        &INPUT.info,
        &BROADCAST.info,
        &JOB.info,
        &STREAM.info,
        &ACCUMULATOR.info,
        &FAULTS.info,
        &FAULT.info,
        &MEASURE.info,
        &EXPECT.info,
        &SPARK.info,
        &PLAN.info,
    ]
}

/// The tables whose keys are the user's own names.
pub(crate) const OPEN_TABLES: [&str; 2] = ["broadcasts", "sweep"];

/// The key at `address`, if it is one of the fixed ones.
pub(crate) fn find(address: &Address) -> Option<&'static KeyInfo> {
    let (table, key) = match address.steps()[..] {
        [key] => ("", key),
        ["broadcasts", _, key] => ("broadcast", key),
        [table @ ("accumulator" | "fault"), _, key] => (table, key),
        ["accumulator" | "fault", _] => return None,
        [table, key] => (table, key),
        _ => return None,
    };
    sections().into_iter().find(|section| section.name == table)?.key(key)
}

/// What the unknown key at `address` may have been meant to be.
pub(crate) fn advice(address: &Address) -> String {
    let steps = address.steps();
    let item = if steps.len() == 3 { steps[1] } else { "NAME" };
    let mut names = Vec::new();
    for section in sections() {
        let prefix = match section.name {
            "" => String::new(),
            "broadcast" if steps[0] == "broadcasts" => format!("broadcasts.{item}."),
            table if section.is_list => format!("{table}.{item}."),
            table => format!("{table}."),
        };
        names.extend(section.keys.iter().map(|key| format!("{prefix}{}", key.name)));
    }
    match suggest::nearest(&address.to_string(), names.iter().map(String::as_str)) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "write a key in full, such as `broadcast.size` or `accumulator.NAME.kind`".into(),
    }
}
