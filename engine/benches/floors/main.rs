//! The engine beside the physical floor, with 2 executor processes on loopback.
//!
//! Engine and floor take turns, each timed straight after a warm-up of its own, so that both
//! meet the same machine. `cargo bench -p castally-engine --bench floors -- [--json] [FILTER]`

mod adds;
mod broadcasts;

use std::time::{Duration, Instant};

use castally_engine::{Cluster, Config, Launcher, Registry, serve_if_executor};
use serde_json::json;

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

fn compare(name: &str, mut engine: impl FnMut() -> Duration, mut floor: impl FnMut() -> Duration) {
    let warm = |side: &mut dyn FnMut() -> Duration| [side(), side()][1].as_secs_f64() * 1e3;
    report(name, "ms", || (warm(&mut engine), warm(&mut floor)));
}

/// Prints the medians of the engine's and the floor's figures, and of their ratio in each round.
fn report(name: &str, unit: &str, round: impl FnMut() -> (f64, f64)) {
    if !is_wanted(name) {
        return;
    }
    let rounds: Vec<(f64, f64)> = std::iter::repeat_with(round).take(ROUNDS).collect();
    let sorted = |figure: fn(&(f64, f64)) -> f64| {
        let mut figures: Vec<f64> = rounds.iter().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        figures
    };
    let ratios = sorted(|round| round.0 / round.1);
    let [engine, floor, ratio] =
        [&sorted(|round| round.0), &sorted(|round| round.1), &ratios].map(|all| all[ROUNDS / 2]);
    let (least, most) = (ratios[0], ratios[ROUNDS - 1]);
    if std::env::args().any(|argument| argument == "--json") {
        let row =
            json!({ "name": name, "unit": unit, "engine": engine, "floor": floor, "ratio": ratio });
        return println!("{row}");
    }
    println!(
        "{name:<34} engine {engine:6.1} {unit:<3}  floor {floor:6.1} {unit:<3}  ratio {ratio:.2} ({least:.2} to {most:.2})"
    );
}

fn start() -> Cluster {
    Cluster::start(Config::default(), registry(), Launcher::this_program().unwrap()).unwrap()
}

fn main() {
    serve_if_executor(registry);
    broadcasts::receive_if_asked();
    let cluster = start();
    broadcasts::run(&cluster);
    adds::run(&cluster);
}
