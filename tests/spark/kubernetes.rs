//! Spark on Kubernetes: a real API server and etcd, and a stand-in for the kubelet that starts each
//! executor's pod as a process. They run in a network namespace of their own.
//!
//! CI skips it. Run it with `etcd`, `kube-apiserver`, `openssl` and `curl` on the `PATH`:
//! `cargo test --test end_to_end kubernetes -- --ignored`.

use std::{
    collections::BTreeMap,
    fs::File,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use castally::links::{self, Network};
use castally_process::{Process, output};
use castally_scenario::LinkRate;
use castally_spark::Installation;
use serde_json::Value;

use super::{alone, command, masters::inside};
use crate::support::Sandbox;

const SERVER: &str = "https://127.0.0.1:6443";
/// The one user of this test's own API server.
const TOKEN: &str = "made-up-for-this-test";
const PATIENCE: Duration = Duration::from_secs(600);

struct Kubernetes<'a> {
    sandbox: &'a Sandbox,
    /// The servers, and each executor by the name of its pod.
    processes: BTreeMap<String, Process>,
    network: Network,
}

impl<'a> Kubernetes<'a> {
    fn start(sandbox: &'a Sandbox) -> Self {
        let network = Network::create(1, LinkRate(1_000_000_000)).unwrap();
        let mut this = Self { sandbox, processes: BTreeMap::new(), network };
        sandbox.write("tokens.csv", format!("{TOKEN},tester,1,system:masters\n"));
        output(&mut this.command("openssl genrsa -out accounts.key 2048"), b"").unwrap();
        this.spawn("etcd", this.command("etcd --data-dir etcd --unsafe-no-fsync"));
        let server = format!(
            "kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 \
             --advertise-address {} --endpoint-reconciler-type none --cert-dir certificates \
             --token-auth-file tokens.csv --service-account-issuer tester \
             --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
             --service-cluster-ip-range 10.96.0.0/24 --disable-admission-plugins ServiceAccount",
            this.network.address(0)
        );
        this.spawn("server", this.command(&server));
        this.until("the API server is ready", |this| {
            this.get("api/v1/namespaces/default").is_some()
        });
        this
    }

    fn command(&self, words: &str) -> Command {
        let mut words = words.split(' ');
        let mut command = links::command(&self.network.enter(0), words.next().unwrap());
        command.args(words).current_dir(self.sandbox.path(""));
        command
    }

    fn spawn(&mut self, name: &str, mut command: Command) {
        let log = File::create(self.sandbox.path(&format!("{name}.log"))).unwrap();
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        self.processes.insert(name.into(), Process::start(&mut command).unwrap());
    }

    fn get(&self, path: &str) -> Option<Value> {
        let curl = format!(
            "curl -sf --noproxy * --cacert certificates/apiserver.crt --oauth2-bearer {TOKEN} {SERVER}/{path}"
        );
        serde_json::from_slice(&output(&mut self.command(&curl), b"").ok()?).ok()
    }

    fn pods(&self) -> Vec<Value> {
        self.get("api/v1/namespaces/default/pods").unwrap()["items"].as_array().unwrap().clone()
    }

    /// Starts the executor of each new pod, as the entry point of Spark's image does.
    fn start_executors(&mut self) {
        for pod in self.pods() {
            let name = pod["metadata"]["name"].as_str().unwrap();
            if self.processes.contains_key(name) {
                continue;
            }
            let variables = pod["spec"]["containers"][0]["env"].as_array().unwrap();
            let variable = |name: &str| {
                variables.iter().find(|it| it["name"] == name).unwrap()["value"].as_str().unwrap()
            };
            let spark = Installation::find(None).unwrap();
            let mut java =
                links::command(&self.network.enter(0), spark.home().join("bin/spark-class"));
            java.arg("org.apache.spark.scheduler.cluster.k8s.KubernetesExecutorBackend");
            for (option, name) in [
                ("--driver-url", "SPARK_DRIVER_URL"),
                ("--executor-id", "SPARK_EXECUTOR_ID"),
                ("--cores", "SPARK_EXECUTOR_CORES"),
                ("--app-id", "SPARK_APPLICATION_ID"),
                ("--resourceProfileId", "SPARK_RESOURCE_PROFILE_ID"),
            ] {
                java.args([option, variable(name)]);
            }
            java.args(["--hostname", "127.0.0.1", "--podName", name]).envs([super::QUICK_JVM]);
            java.env("SPARK_HOME", spark.home()).env("SPARK_LOCAL_IP", "127.0.0.1");
            java.env("SPARK_LOCAL_DIRS", self.sandbox.path("")).current_dir(self.sandbox.path(""));
            self.spawn(name, java);
        }
    }

    #[track_caller]
    fn until(&mut self, what: &str, mut holds: impl FnMut(&mut Self) -> bool) {
        let began = Instant::now();
        while !holds(self) {
            assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
            std::thread::sleep(Duration::from_millis(500));
        }
    }

    /// Runs a job with `more`, and returns its exit code and what it printed.
    fn run(&mut self, more: &str, interrupt: bool) -> (Option<i32>, String) {
        let certificate = self.sandbox.path("certificates/apiserver.crt");
        let scenario = format!(
            r#"{more}
            input = {{ records = 100, partitions = 2 }}
            cluster.executors = 1
            broadcast.entries = 100
            accumulator = [{{ name = "hits", when = "hit" }}]
            measure.warmup = 0
            spark.master = "k8s://{SERVER}"
            [spark.conf]
            "spark.driver.host" = "127.0.0.1"
            "spark.kubernetes.container.image" = "unused"
            "spark.kubernetes.authenticate.oauthToken" = "{TOKEN}"
            "spark.kubernetes.authenticate.caCertFile" = {certificate:?}"#
        );
        let mut run = inside(&self.network, &command(self.sandbox, &scenario));
        run.env("SPARK_LOCAL_IP", "127.0.0.1").env("XDG_CACHE_HOME", self.sandbox.path("cache"));
        run.env("KUBECONFIG", self.sandbox.path("none")).env("NO_PROXY", "127.0.0.1");
        let before = self.processes.len();
        self.spawn("castally", run);
        self.until("castally ends", |this| {
            this.start_executors();
            let has_an_executor = this.processes.len() > before + 1;
            let castally = this.processes.get_mut("castally").unwrap();
            if interrupt && has_an_executor {
                castally.terminate();
                castally.stop(PATIENCE);
            }
            castally.has_ended()
        });
        let code = self.processes.remove("castally").unwrap().kill().code();
        let printed = self.sandbox.read("castally.log");
        assert!(self.processes.len() > before, "no executor started: {printed}");
        assert!(!printed.contains(TOKEN), "{printed}");
        (code, printed)
    }
}

#[test]
#[ignore = "needs Spark, etcd and kube-apiserver"]
fn no_pod_outlives_a_pass_a_timeout_or_an_interrupt() {
    let (_alone, sandbox) = (alone(), Sandbox::new());
    let mut kubernetes = Kubernetes::start(&sandbox);
    let stalled = "fault = [{ kind = 'straggler', partition = 0, duration = '20m' }]";
    for (more, interrupt, code, words) in [
        (String::new(), false, 0, "\"pass\""),
        (format!("{stalled}\nmeasure.timeout = '15s'"), false, 1, "measure.timeout"),
        (format!("{stalled}\nmeasure.timeout = '30m'"), true, 3, "Spark was interrupted"),
    ] {
        let (ended, printed) = kubernetes.run(&more, interrupt);
        assert!(ended == Some(code) && printed.contains(words), "{ended:?}: {printed}");
        assert_eq!(kubernetes.pods(), [] as [Value; 0], "{printed}");
    }
}
