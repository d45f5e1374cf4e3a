//! What an application cannot do under castally, and what castally will not vouch for.

use std::{
    fs,
    net::TcpListener,
    process::{Command, Stdio},
};

use rustix::process::Signal;

use super::{CACHED, castally};
use crate::support::{Sandbox, children, eventually, is_running, signal};

#[test]
#[ignore = "needs a JDK"]
fn a_command_that_starts_no_spark_is_no_pass() {
    for command in ["run", "chaos"] {
        let ran = castally(&Sandbox::new(), &[command], &["true"]).exits(3);
        assert!(ran.stderr.contains("no Spark driver started"), "{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs Spark"]
fn a_remote_master_is_refused_before_any_work() {
    let sandbox = Sandbox::new();
    let job = CACHED.replace("local[2]", "spark://127.0.0.1:1") + "open('worked', 'w')";
    sandbox.write("job.py", job);
    let ran = castally(&sandbox, &["chaos"], &["python3", "job.py", "2"]).exits(3);
    assert!(ran.stderr.contains("the job's master is spark://127.0.0.1:1"), "{}", ran.stderr);
    assert!(!sandbox.path("worked").exists());
}

#[test]
#[ignore = "needs a JDK"]
fn a_job_reaches_this_machines_servers_only_if_it_is_allowed_to() {
    let (sandbox, server) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = server.local_addr().unwrap().port();
    let code = format!(
        "import socket; socket.create_connection(('127.0.0.1', {port})); open('reached', 'w')"
    );
    let refused = castally(&sandbox, &["run"], &["python3", "-c", &code]).exits(3);
    assert!(refused.stderr.contains("app.network=true"), "{}", refused.stderr);
    assert!(!sandbox.path("reached").exists());
    castally(&sandbox, &["run", "--set", "app.network=true"], &["python3", "-c", &code]);
    assert!(sandbox.path("reached").exists());
}

#[test]
#[ignore = "needs a JDK"]
fn no_process_outlives_a_castally_that_is_killed() {
    let sandbox = Sandbox::new();
    let script = "setsid sleep 100 & touch started; sleep 100";
    let mut command: Command = sandbox.command(&["run", "--out", "out", "--", "sh", "-c", script]);
    let mut running = command.stderr(Stdio::null()).spawn().unwrap();
    eventually(|| sandbox.path("started").exists().then_some(()));
    let mut all = vec![running.id()];
    for next in 0.. {
        let Some(&parent) = all.get(next) else { break };
        all.extend(children(parent));
    }
    assert!(all.len() >= 4, "{all:?}");
    signal(running.id(), Signal::KILL);
    running.wait().unwrap();
    eventually(|| all.iter().all(|&process| !is_running(process)).then_some(()));
}

#[test]
#[ignore = "needs Spark"]
fn a_job_that_cannot_run_twice_keeps_its_output_and_no_secret_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("job.py", format!("{CACHED}print(sys.argv)\nrows.saveAsTextFile('kept')"));
    let command = ["python3", "job.py", "2", "--password", "PLANTED-4711"];
    let ran = castally(&sandbox, &["chaos"], &command).exits(3);
    assert!(ran.stderr.contains("Spark wrote outside {out}, and will again in each run: kept"));
    assert!(ran.stdout.contains("have it write to {out}"), "{}", ran.stdout);
    assert!(sandbox.path("kept/_SUCCESS").exists());
    let files = fs::read_dir(sandbox.path("out")).unwrap();
    let written =
        String::from_iter(files.map(|it| fs::read_to_string(it.unwrap().path()).unwrap()));
    assert!(written.contains("--password"));
    assert!(!(written + &ran.stdout + &ran.stderr).contains("PLANTED"));
}
