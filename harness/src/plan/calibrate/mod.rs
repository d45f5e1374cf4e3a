//! The short real runs that a plan rests on.

mod calibrator;
mod checks;
mod codecs;
mod figures;
mod job;
mod python;
mod sample;
mod transport;

pub use calibrator::Calibrator;
pub(super) use calibrator::contents;
use castally_scenario::{Broadcast, Runtime, Serializer, Size, Strategy};
pub use checks::check;

use self::{
    python::Pickled,
    sample::{CALIBRATED_PART, Sample},
};
use super::{
    Calibration,
    calibration::{BroadcastCosts, FORMAT, SampleFacts},
    case::{Case, Codec, Encoding},
    layout::RowLayout,
    question::shape_of,
};
use crate::{failure::Failure, measure};

/// Large enough to outgrow the processor's caches, as the planned table will.
const SAMPLE_BYTES: u64 = 24 << 20;
const QUICK_SAMPLE_BYTES: u64 = 192 << 10;
/// Small beside that part, or the buffers of the block at hand would pass for a cost of each byte.
const BLOCK_BYTES: u64 = 1 << 20;
/// Spark reads these before castally's own settings, so a plan could not vary them.
const PINNED: [(&str, &str); 4] = [
    ("spark.serializer", "spark.serializer"),
    ("spark.broadcast.compress", "broadcast.compression"),
    ("spark.io.compression.codec", "broadcast.compression"),
    ("spark.broadcast.blockSize", "broadcast.block_size"),
];

/// Measures the calibrator's subject. With `as_written`, only with the scenario's own serializer and
/// compression.
pub fn calibrate(calibrator: &mut Calibrator, as_written: bool) -> Result<Calibration, Failure> {
    let subject = calibrator.subject;
    refuse_pinned_settings(calibrator)?;
    let sample = subject.broadcast().map(|table| take_sample(calibrator, table)).transpose()?;
    let own_job = job::own(calibrator, sample.as_ref())?;
    let mut calibration = Calibration {
        format: FORMAT,
        version: env!("CARGO_PKG_VERSION").into(),
        machine: measure::machine(),
        debug_build: cfg!(debug_assertions) && !calibrator.on_spark,
        spark: calibrator.on_spark.then_some(subject.scenario.spark.api),
        broadcast: None,
        job: job::measure(calibrator, own_job)?,
        checks: Vec::new(),
    };
    let Some((table, sample)) = subject.broadcast().zip(sample) else { return Ok(calibration) };

    let rows = sample.part(CALIBRATED_PART);
    let own_rows = sample.unrepeated.clone().unwrap_or(rows.clone());
    let facts = SampleFacts {
        file: table.file.as_ref().and_then(|it| Some(it.file_name()?.to_string_lossy().into())),
        shape: shape_of(table),
        bytes: rows.bytes(),
        bytes_per_row: rows.bytes() as f64 / rows.len() as f64,
        layout: calibrator.on_spark.then(|| RowLayout::of(&own_rows)),
    };
    let is_pickled = subject.scenario.plan.runtime == Some(Runtime::Pyspark);
    let pickled = is_pickled.then(|| Pickled::of(&rows)).transpose()?;
    let (sample, rows) = match &pickled {
        Some(pickled) => {
            (sample.map(|rows| Pickled::of(rows).map(|it| it.pickle))?, pickled.pickle.clone())
        }
        None => (sample, rows),
    };
    let own = subject.written(calibrator.on_spark).codec;
    // One executor leaves nothing to disturb a cost. Spark keeps the jobs' application instead.
    let site = calibrator.site(if calibrator.on_spark { calibrator.executors() } else { 1 }, None);
    // Under `torrent`, encoding, transfer and decoding follow each other, so each shows alone.
    let case = Case { bytes: rows.bytes(), settings: own.by(Strategy::Torrent, None), site };
    let mut costs: BroadcastCosts = transport::measure(calibrator, case, &sample, facts)?;

    let codecs = codecs::candidates(own, costs.sample.shape, is_pickled, as_written);
    // A core decodes more slowly while its neighbours do, as they will in a real broadcast.
    let (case, block_size) =
        (case.on(calibrator.executors()), (!calibrator.on_spark).then_some(BLOCK_BYTES));
    let with = |codec: &Codec| (case.with(codec.by(Strategy::Torrent, block_size)), rows.clone());
    // Each codec is an application of its own on Spark, so the checks use the first while it runs.
    for group in codecs.chunks(if calibrator.on_spark { 1 } else { codecs.len() }) {
        let mut cases = Vec::from_iter(group.iter().map(with));
        // An archive is not built entry by entry, and so shows little of what a crowd costs.
        let is_built =
            |case: &&Case| case.settings.codec.serializer != Encoding::Engine(Serializer::Rkyv);
        let built = cases.iter().map(|(case, _)| case).find(is_built);
        let crowd = built
            .filter(|_| calibrator.can_shape())
            .map(|&case| transport::crowded(calibrator, case));
        cases.extend(crowd.map(|crowd| (crowd, rows.clone())));
        let figures = calibrator.broadcasts(&cases, calibrator.rounds())?;
        for ((case, rows), figures) in cases.iter().zip(&figures[..group.len()]) {
            let measured = codecs::costs(calibrator, *case, figures, rows, &sample, &costs)?;
            costs.codecs.push(measured);
        }
        if let Some((crowd, figures)) = crowd.zip(figures.last()) {
            costs.crowded_per_byte = transport::crowded_per_byte(crowd, figures, &costs);
        }
        // Those runs have no Python in them, so they would flatter a plan for PySpark.
        if calibration.checks.is_empty() && !is_pickled {
            calibration.checks = checks::built_in(calibrator, &sample, group)?;
        }
    }
    if let Some(pickled) = pickled {
        costs.codecs.iter_mut().for_each(|codec| pickled.include_in(codec));
        costs.python = Some(Pickled::of(&own_rows)?.costs());
    }
    Ok(Calibration { broadcast: Some(costs), ..calibration })
}

fn refuse_pinned_settings(calibrator: &Calibrator) -> Result<(), Failure> {
    let conf = &calibrator.subject.scenario.spark.conf;
    match PINNED.iter().find(|(setting, _)| calibrator.on_spark && conf.contains_key(*setting)) {
        Some((setting, key)) => Err(Failure::bad_input(format!(
            "a plan varies \"{setting}\": take it out of spark.conf, and set the scenario's {key}"
        ))),
        None => Ok(()),
    }
}

fn take_sample(calibrator: &mut Calibrator, table: &Broadcast) -> Result<Sample, Failure> {
    let bytes = if calibrator.quick { QUICK_SAMPLE_BYTES } else { SAMPLE_BYTES };
    let generated = Broadcast { size: Size(bytes), entries: None, ..table.clone() };
    let contents = calibrator.contents(&calibrator.subject.scenario, generated)?;
    match &table.file {
        Some(file) if contents.is_empty() => {
            Err(Failure::bad_input(format!("{} has no rows to calibrate on", file.display())))
        }
        _ => Ok(Sample::of(contents, bytes)),
    }
}
