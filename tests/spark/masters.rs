//! Spark across network namespaces: the private cluster on shaped links, and somebody else's.

use std::{
    fs::File,
    process::{Command, Stdio},
};

use castally::links::{self, Network};
use castally_process::Process;
use castally_scenario::LinkRate;
use castally_spark::Installation;

use super::{QUICK_JVM, alone, assert_nothing_is_left, command, finished, median, passed, points};
use crate::support::Sandbox;

const LOOKUP: &str = r#"
name = "lookup"
input = { records = 4000, partitions = 4 }
job.steps = ["lookup", "add", "shuffle"]
accumulator = [{ name = "hits", kind = "count", when = "hit" }]
"#;

/// A master or a worker, with the executors that it starts.
struct Daemon {
    _process: Process,
}

impl Daemon {
    fn start(
        sandbox: &Sandbox,
        network: &Network,
        host: usize,
        arguments: &[&str],
        master: Option<&str>,
    ) -> Self {
        let spark = Installation::find(None).unwrap();
        let address = network.address(host).to_string();
        let log = File::create(sandbox.path(&format!("host{host}.log"))).unwrap();
        let mut daemon = links::command(&network.enter(host), spark.home().join("bin/spark-class"));
        daemon
            .args(arguments)
            .args(["--host", &address])
            .args(master)
            .env("SPARK_HOME", spark.home());
        daemon.env("SPARK_LOCAL_IP", &address).env("SPARK_LOCAL_HOSTNAME", &address);
        daemon.env("SPARK_LOCAL_DIRS", sandbox.path(&format!("local{host}")));
        daemon.envs([QUICK_JVM]);
        daemon.stdout(log.try_clone().unwrap()).stderr(log).stdin(Stdio::null());
        Self { _process: Process::start(&mut daemon).unwrap() }
    }
}

/// The same command, on the first host of `network`.
pub(super) fn inside(network: &Network, outside: &Command) -> Command {
    let mut command = links::command(&network.enter(0), outside.get_program());
    command.args(outside.get_args()).current_dir(outside.get_current_dir().unwrap());
    command.envs(outside.get_envs().map(|(name, value)| (name, value.unwrap())));
    command
}

#[test]
#[ignore = "needs Spark"]
fn a_scenario_runs_on_a_standalone_master_with_workers_in_other_namespaces() {
    let (_alone, sandbox) = (alone(), Sandbox::new());
    let network = Network::create(3, LinkRate(1_000_000_000)).unwrap();
    let driver = network.address(0).to_string();
    let master = format!("spark://{driver}:7077");
    let worker = |host| {
        let work = sandbox.path(&format!("work{host}")).display().to_string();
        let class = "org.apache.spark.deploy.worker.Worker";
        let arguments = [class, "--cores", "1", "--memory", "1g", "--work-dir", &work];
        Daemon::start(&sandbox, &network, host, &arguments, Some(&master))
    };
    let class = "org.apache.spark.deploy.master.Master";
    let _daemons = [Daemon::start(&sandbox, &network, 0, &[class], None), worker(1), worker(2)];

    // The cluster's own defaults still apply: without this one, no executor finds the driver.
    sandbox.write("conf/spark-defaults.conf", format!("spark.driver.host {driver}"));
    let scenario = format!(
        r#"{LOOKUP}
        broadcast = {{ size = "1MiB", compression = "zstd" }}
        [spark]
        master = "{master}"
        serializer = "java"
        conf = {{ "spark.app.name" = "a b=c\\é", "spark.hadoop.fs.s3a.secret.key" = "hunter2" }}"#
    );
    let mut run = inside(&network, &command(&sandbox, &scenario));
    run.env("SPARK_CONF_DIR", sandbox.path("conf")).env("SPARK_LOCAL_IP", "127.0.0.1");
    let ran = finished(run.output().unwrap()).exits(0);

    let all = points(&ran);
    assert_eq!(passed(&all, "lookup")[0]["environment"]["spark.master"], master);
    assert!(!ran.stdout.contains("hunter2") && !ran.stderr.contains("hunter2"));
    assert!(sandbox.read("host0.log").contains("Registering app a b=c\\"));
    for host in ["host1.log", "host2.log"] {
        assert!(sandbox.read(host).contains("Asked to launch executor"), "{}", sandbox.read(host));
    }
}

#[test]
#[ignore = "needs Spark"]
fn a_shaped_link_slows_the_private_cluster_down_to_its_rate() {
    let (_alone, sandbox) = (alone(), Sandbox::new());
    let more = "cluster.link = '40Mbit'\nbroadcast = { size = '8MiB', shape = 'bytes' }";
    let ran = finished(command(&sandbox, &format!("{LOOKUP}{more}")).output().unwrap()).exits(0);
    let ready = median(passed(&points(&ran), "lookup")[0], "broadcast.ready");
    let bound = f64::from(8 * (8 << 20)) / 40e6;
    assert!(ready > bound, "ready in {ready} s, where the link needs {bound} s");
    assert_nothing_is_left(&sandbox);
}

#[test]
fn links_beyond_the_limit_point_to_the_simulation() {
    let refused = Network::create(links::MAX_HOSTS + 1, LinkRate(1_000_000)).err().unwrap();
    assert!(refused.to_string().contains("--backend sim"), "{refused}");
}
