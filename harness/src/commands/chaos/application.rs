//! `castally chaos -- COMMAND`.

use std::path::Path;

use castally_app::{AppFault, FAULT_KINDS};
use castally_results::{RESULTS_FILE, Results, Verdict, report, styled_table, write_atomically};
use castally_scenario::Sweep;

use crate::{
    Castally,
    backend::BackendName,
    chaos::{AppSummary, Request, SUMMARY_FILE},
    commands::{
        run::{REPORT_FILE, options_again, record},
        stdout::{print, print_json},
    },
    failure::{CommandResult, Conclusion, Failure},
    interrupt,
    measure::{self, Invocation},
    selection::Selection,
};

pub(super) struct Args<'a> {
    pub selection: &'a Selection,
    pub request: Request<'a>,
    pub out: Option<&'a Path>,
    pub json: bool,
}

pub(super) fn execute(castally: &Castally, sweeps: &[Sweep], args: &Args) -> CommandResult {
    if let Some(kind) = args.request.kinds.iter().find(|kind| !FAULT_KINDS[1..].contains(kind)) {
        let known = Vec::from_iter(FAULT_KINDS[1..].iter().map(ToString::to_string)).join(", ");
        return Err(Failure::bad_input(format!(
            "an application's search has no {kind}; choose from {known}"
        )));
    }
    let mut results = Results::new(env!("CARGO_PKG_VERSION"), measure::machine());
    results.scenarios = sweeps.iter().map(record).collect();
    let out = measure::output_folder(args.out, sweeps, &results.id);
    measure::check_writable(&out)?;
    let backend = castally.backend(BackendName::Spark).map_err(Failure::could_not_run)?;
    let options = options_again(args.selection);
    let invocation = Invocation { backend: BackendName::Spark, options: &options };

    interrupt::catch();
    let mut summary = AppSummary::new(&results);
    for sweep in sweeps {
        for mut scheduled in measure::schedule(sweep, backend.as_ref(), &invocation) {
            let Some(app) = &scheduled.scenario.app else {
                return Err(Failure::bad_input(format!(
                    "{} is no application, so its search needs --backend sim or --backend local",
                    sweep.name
                )));
            };
            if let Some(reason) = scheduled.support.unsupported.first() {
                return Err(Failure::bad_input(reason));
            }
            let rerun = scheduled.point.rerun.clone();
            let replay_command = |faults: &[AppFault]| {
                let faults = String::from_iter(faults.iter().map(|it| format!(" --replay {it}")));
                rerun.replacen("castally run", &format!("castally chaos{faults}"), 1)
            };
            let subject = (&scheduled.scenario, app);
            match summary.search(subject, &args.request, &replay_command, &mut scheduled.point) {
                Ok(()) => results.points.push(scheduled.point),
                Err(error) if results.points.is_empty() => {
                    return Err(Failure::could_not_run(error));
                }
                Err(error) => {
                    summary.cut_short(&error.to_string());
                    scheduled.point.unchecked.push(error.to_string());
                    results.points.push(scheduled.point);
                }
            }
        }
    }
    publish(&results, &summary, &out, args.json)?;
    let gap = results.points.iter().find_map(|point| point.unchecked.first());
    match gap {
        _ if results.with_verdict(Verdict::Fail).next().is_some() => Ok(Conclusion::Failed),
        Some(gap) => Err(Failure::could_not_run(format!("not all could be checked: {gap}"))),
        None => Ok(Conclusion::Held),
    }
}

fn publish(results: &Results, summary: &AppSummary, out: &Path, json: bool) -> Result<(), Failure> {
    let page = out.join(REPORT_FILE);
    let text = serde_json::to_string_pretty(summary).map_err(Failure::could_not_run)? + "\n";
    let written = (results.write(&out.join(RESULTS_FILE)))
        .and_then(|()| write_atomically(out.join(SUMMARY_FILE), text))
        .and_then(|()| write_atomically(&page, report::html(results)));
    let printed = if json { print_json(summary) } else { print(&styled_table(results)) };
    written.map_err(Failure::could_not_run).and(printed)?;
    eprintln!("Report: {}", page.display());
    Ok(())
}
