//! The engine beside the physical floor, with 2 executor processes on loopback.
//!
//! Engine and floor take turns, each timed straight after a warm-up of its own, so that both
//! meet the same machine. `cargo bench -p castally-engine --bench floors [FILTER]`

mod adds;
mod broadcasts;

use std::time::{Duration, Instant};

use castally_engine::{Cluster, Config, Launcher, Registry, serve_if_executor};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 11;

fn registry() -> Registry {
    adds::register(broadcasts::register(Registry::new()))
}

fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let began = Instant::now();
    let result = work();
    (began.elapsed(), result)
}

fn is_wanted(name: &str) -> bool {
    std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .all(|filter| name.contains(&filter))
}

/// Prints the median times, and the median and range of their ratio in each round.
fn compare(name: &str, mut engine: impl FnMut() -> Duration, mut floor: impl FnMut() -> Duration) {
    if !is_wanted(name) {
        return;
    }
    let warm = |side: &mut dyn FnMut() -> Duration| [side(), side()][1].as_secs_f64();
    let rounds: Vec<(f64, f64)> =
        (0..ROUNDS).map(|_| (warm(&mut engine), warm(&mut floor))).collect();
    let sorted = |figure: fn(&(f64, f64)) -> f64| {
        let mut figures: Vec<f64> = rounds.iter().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        figures
    };
    let (engine, floor, ratios) =
        (sorted(|round| round.0), sorted(|round| round.1), sorted(|round| round.0 / round.1));
    let (middle, last) = (ROUNDS / 2, ROUNDS - 1);
    println!(
        "{name:<28} engine {:7.1} ms   floor {:7.1} ms   ratio {:.2} ({:.2} to {:.2})",
        engine[middle] * 1e3,
        floor[middle] * 1e3,
        ratios[middle],
        ratios[0],
        ratios[last],
    );
}

fn main() {
    serve_if_executor(registry);
    broadcasts::receive_if_asked();
    let cluster =
        Cluster::start(Config::default(), registry(), Launcher::this_program().unwrap()).unwrap();
    broadcasts::run(&cluster);
    adds::run(&cluster);
}
