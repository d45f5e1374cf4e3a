//! What moving a byte, a block and an empty broadcast costs, and what idle processes hold.

use std::sync::Arc;

use castally_scenario::{Broadcast, LinkRate, Shape, Size, Strategy, data::Contents};

use super::{Calibrator, figures::Figures, sample::Sample};
use crate::{
    failure::Failure,
    plan::{
        calibration::{BroadcastCosts, Memory, SampleFacts, Transport},
        case::{Case, Settings},
        model::{LARGEST_POOLED, RELAY_PEERS},
    },
};

/// Under `torrent` a block takes four messages: where is it, there, send it, and the block.
const MESSAGES_PER_BLOCK: f64 = 4.0;
const FEW_BLOCKS: u64 = 8;
/// The executors that show what each connection adds to memory, and each packet to the work.
const CROWD: u32 = 13;
const CROWD_LINK: LinkRate = LinkRate(2_000_000_000);
const CROWD_BYTES: u64 = 32 << 20;
const CROWD_BLOCKS: u64 = 32;

/// The costs with no codec yet. `case` has the settings and the cluster to use.
pub fn measure(
    calibrator: &mut Calibrator,
    case: Case,
    sample: &Sample,
    facts: SampleFacts,
) -> Result<BroadcastCosts, Failure> {
    let (bytes, many) = match (calibrator.quick, calibrator.on_spark) {
        (true, _) => (1 << 20, 64),
        (_, true) => (16 << 20, 128),
        _ => (64 << 20, 512),
    };
    let noise = random_bytes(calibrator, bytes)?;
    let in_blocks = |count: u64| {
        (case.with(Settings { block_size: Some(bytes / count), ..case.settings }), noise.clone())
    };
    let runs = calibrator.broadcasts(
        &[in_blocks(many), in_blocks(FEW_BLOCKS), (case, sample.part(0.0))],
        calibrator.rounds(),
    )?;
    let (fine, coarse, empty) = (&runs[0], &runs[1], &runs[2]);

    let executors = f64::from(case.site.executors);
    let gain = |from: &Figures, to: &Figures, metric| (to.get(metric) - from.get(metric)).max(0.0);
    let each_block = |metric| gain(coarse, fine, metric) / (many - FEW_BLOCKS) as f64;
    let wait = each_block("broadcast.ready");
    let work = (each_block("driver.cpu") + each_block("executor.cpu")) / executors;
    // A JVM's time includes its compiler's, and no side can have worked longer than it took.
    let per_block = work.min(wait) / 2.0;
    let message_delay = (wait - per_block) / MESSAGES_PER_BLOCK;
    let each_byte = |seconds: f64| seconds.max(0.0) / (bytes as f64 * executors);
    let sending = gain(empty, coarse, "driver.cpu") - gain(empty, coarse, "broadcast.encode");
    let mut transport = Transport {
        send_per_byte: each_byte(sending),
        // Spark checks and stores a block before it asks for the next, so that work overlaps
        // nothing, and is counted with decoding.
        receive_per_byte: match calibrator.on_spark {
            true => 0.0,
            false => each_byte(gain(empty, coarse, "executor.cpu")),
        },
        per_block,
        per_streamed_block: 0.0,
        message_delay,
        per_broadcast: empty.get("broadcast.ready"),
    };

    if !calibrator.on_spark {
        transport.per_streamed_block = streamed_block(calibrator, case, &noise, 32 * many)?;
    }
    if calibrator.can_shape() {
        scale_to_a_link(calibrator, case, &mut transport)?;
    }

    let mut costs = BroadcastCosts {
        sample: facts,
        transport,
        idle: Memory::default(),
        memory_per_peer: Memory::default(),
        memory_per_sender: 0.0,
        crowded_per_byte: 0.0,
        codecs: Vec::new(),
        python: None,
    };
    if !calibrator.on_spark {
        process_memory(calibrator, case, sample, empty.peak_memory(), &mut costs)?;
    }
    Ok(costs)
}

/// Such blocks cost so little that it takes very `many` to show.
fn streamed_block(
    calibrator: &mut Calibrator,
    case: Case,
    noise: &Arc<Contents>,
    many: u64,
) -> Result<f64, Failure> {
    let in_blocks = |count: u64| {
        let settings =
            case.settings.codec.uncompressed().by(Strategy::Pipeline, Some(noise.bytes() / count));
        (case.with(settings), noise.clone())
    };
    let runs = calibrator.broadcasts(&[in_blocks(many), in_blocks(FEW_BLOCKS)], 1)?;
    let work = |run: &Figures| run.get("driver.cpu") + run.get("executor.cpu");
    let sides = 2.0 * f64::from(case.site.executors);
    Ok((work(&runs[0]) - work(&runs[1])).max(0.0) / (many - FEW_BLOCKS) as f64 / sides)
}

/// Loopback spares the kernel most of its work on packets, so it gives only the shares of sender
/// and receiver. Their sum comes from a link. The crowd keeps every core busy, or the kernel would
/// do that work in idle time, where no process is charged for it.
fn scale_to_a_link(
    calibrator: &mut Calibrator,
    case: Case,
    transport: &mut Transport,
) -> Result<(), Failure> {
    let settings =
        case.settings.codec.uncompressed().by(Strategy::Pipeline, Some(CROWD_BYTES / CROWD_BLOCKS));
    let case =
        Case { bytes: CROWD_BYTES, settings, site: calibrator.site(CROWD, Some(CROWD_LINK)) };
    let noise = random_bytes(calibrator, CROWD_BYTES)?;
    let figures = &calibrator.broadcasts(&[(case, noise)], 1)?[0];
    let each_copy = (figures.get("driver.cpu") + figures.get("executor.cpu")) / f64::from(CROWD);
    let on_blocks = 2.0 * transport.per_streamed_block * CROWD_BLOCKS as f64;
    let on_loopback = (transport.send_per_byte + transport.receive_per_byte) * CROWD_BYTES as f64;
    if on_loopback > 0.0 {
        let factor = ((each_copy - on_blocks) / on_loopback).max(1.0);
        transport.send_per_byte *= factor;
        transport.receive_per_byte *= factor;
    }
    Ok(())
}

/// `case` as a pipeline to three executors for each core, or to the whole crowd if that is less.
pub(super) fn crowded(calibrator: &Calibrator, case: Case) -> Case {
    let settings = Settings { strategy: Strategy::Pipeline, ..case.settings };
    let executors = (3 * crate::measure::machine().cores).min(CROWD);
    Case { settings, site: calibrator.site(executors, Some(CROWD_LINK)), ..case }
}

/// The work in the `figures` of a [`crowded`] case that the other costs leave unexplained.
pub(super) fn crowded_per_byte(case: Case, figures: &Figures, costs: &BroadcastCosts) -> f64 {
    let Some(codec) = costs.of(case.settings.codec) else { return 0.0 };
    let (executors, transport) = (f64::from(case.site.executors), costs.transport);
    let moving = transport.send_per_byte + transport.receive_per_byte;
    let each_copy = codec.decode_per_byte + codec.finish_per_byte + moving * codec.wire_per_byte;
    let work = (figures.get("driver.cpu") + figures.get("executor.cpu")) / case.bytes as f64;
    ((work - codec.encode_per_byte) / executors - each_copy).max(0.0)
}

fn random_bytes(calibrator: &mut Calibrator, bytes: u64) -> Result<Arc<Contents>, Failure> {
    let table = Broadcast { shape: Shape::Bytes, size: Size(bytes), ..Broadcast::default() };
    calibrator.contents(&calibrator.subject.scenario, table)
}

/// What processes hold that does not grow with the table.
fn process_memory(
    calibrator: &mut Calibrator,
    case: Case,
    sample: &Sample,
    empty: Memory,
    costs: &mut BroadcastCosts,
) -> Result<(), Failure> {
    let mut peak = |part: f64, executors: u32, strategy, block_size| {
        let (rows, settings) =
            (sample.part(part), case.settings.codec.uncompressed().by(strategy, block_size));
        let case = case.with(settings).sized(rows.bytes()).on(executors);
        calibrator.memory(case, &rows)
    };
    let alone = peak(0.125, 1, Strategy::Pipeline, Some(2 * LARGEST_POOLED))?;
    let crowd = peak(0.125, CROWD, Strategy::Pipeline, Some(2 * LARGEST_POOLED))?;
    costs.idle = empty;
    costs.memory_per_peer = Memory {
        driver: (crowd.driver - alone.driver).max(0.0) / f64::from(CROWD - 1),
        executor: (crowd.executor - alone.executor).max(0.0) / f64::from(RELAY_PEERS),
    };

    let mut drawn = |executors| peak(0.25, executors, Strategy::Torrent, Some(LARGEST_POOLED / 4));
    let per_peer = (drawn(CROWD)?.executor - drawn(1)?.executor) / f64::from(CROWD - 1);
    costs.memory_per_sender = (per_peer - costs.memory_per_peer.executor).max(0.0);
    Ok(())
}
