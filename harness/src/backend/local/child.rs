//! This program as the driver, or as an executor, of a visit.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::exit,
    sync::{Arc, mpsc},
};

use castally_engine::{Cluster, Launcher, Registry, serve_if_executor};
use rustix::process::{Signal, getpid, kill_process};

use super::{
    protocol::{Brief, FOLDER_VARIABLE, Reply, Request, STORE},
    vitals::{self, Examine, Vitals},
};
use crate::{
    Allocator, Castally, links,
    program::{self, Environment, Halt, Resume, Store, Stored, Values},
};

/// If the harness started this process for a visit, plays its part and exits.
pub(crate) fn serve_if_child(castally: &Castally) {
    let Some(folder) = std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from) else { return };
    if let Err(halt) = serve(castally, &folder) {
        say(&Reply::Failed(halt.to_string()));
        exit(1);
    }
    exit(0);
}

fn serve(castally: &Castally, folder: &Path) -> Result<(), Halt> {
    let Brief { scenario, outline, data, program, listen, executor_prefixes } =
        Brief::read(folder)?;
    let tables = data
        .tables
        .into_iter()
        .map(|(name, files)| (name, files.into_iter().map(Stored::table_file).collect()));
    let environment = Arc::new(Environment::new(
        castally,
        scenario,
        outline,
        Stored::input_file(data.input),
        tables.collect(),
    ));
    let registry = || -> Registry { program::registry(&environment).source::<Examine>() };
    serve_if_executor(registry);

    let requests = listen_to_harness(folder.into());
    let command = move |executor: u32| {
        links::command(
            executor_prefixes.get(executor as usize).map_or(&[], Vec::as_slice),
            &program,
        )
    };
    let launcher = Launcher::Processes { listen, command: Box::new(command) };
    let cluster = Cluster::start(program::config(&environment.scenario), registry(), launcher)?;
    say(&Reply::Ready);

    let values = Values::build(&environment)?;
    // What was read to build them would count towards the driver's peak memory.
    Allocator::purge();
    let open_store = || {
        environment.scenario.stream.as_ref().map(|_| Store::open(&folder.join(STORE))).transpose()
    };
    let examine = |examine: Examine| -> Result<Vec<Vitals>, Halt> {
        // Executors first: once all have answered, every thread of their connections exists.
        let executors = cluster.on_each_executor(examine)?;
        Ok([examine.here(None, &environment)?].into_iter().chain(executors).collect())
    };
    examine(Examine::Begin)?;
    say(&Reply::Ready);

    for request in requests {
        say(&match request {
            Request::Clear => {
                open_store()?.as_mut().map_or(Ok(()), Store::clear).map(|()| Reply::Ready)?
            }
            Request::Sample(resume) => {
                examine(Examine::Begin)?;
                let mut seen = program::sample(
                    &cluster,
                    &environment,
                    &values,
                    open_store()?.as_mut(),
                    resume,
                    &crash,
                )?;
                seen.processes =
                    examine(Examine::End)?.into_iter().map(|vitals| vitals.process).collect();
                Reply::Sampled(Box::new(seen))
            }
            Request::Close => break,
        });
    }
    let leftovers = vitals::leftovers(
        || cluster.census().map_err(Halt::from).and_then(|_| examine(Examine::Leaks)),
        &environment.scenario,
    )?;
    drop(cluster);
    say(&Reply::Closed(leftovers));
    // Freeing large tables entry by entry would only keep the harness waiting.
    exit(0);
}

/// The input ends only if the harness has died. Nobody else then removes its files.
fn listen_to_harness(folder: PathBuf) -> mpsc::Receiver<Request> {
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for request in io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok())
        {
            let is_last = matches!(request, Request::Close);
            if sender.send(request).is_err() || is_last {
                return;
            }
        }
        folder.parent().map(std::fs::remove_dir_all);
        exit(1);
    });
    requests
}

fn say(reply: &Reply) {
    let mut output = io::BufWriter::new(io::stdout().lock());
    // On a line of its own, whatever a user's code has printed. If nobody reads, the input ends too.
    let _ = writeln!(output)
        .and_then(|()| Ok(serde_json::to_writer(&mut output, reply)?))
        .and_then(|()| writeln!(output));
}

fn crash(resume: &Resume) {
    say(&Reply::Crashing(resume.clone()));
    let _ = kill_process(getpid(), Signal::KILL);
}
