"""Makes a test log: `python3 make.py SPARK_HOME NAME`.

Runs Cases.java on a private standalone cluster of two loopback hosts, and writes NAME.zst with
everything about this machine removed. With the name `codecs`, it writes the first two jobs of
spark-3.5.zst as two-jobs.lz4 and two-jobs.snappy, by Spark's own codecs. Needs Java and `zstd`.
"""

import getpass
import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.executor.memory": "600m",
    "spark.executor.cores": "1",
    "spark.eventLog.enabled": "true",
    "spark.eventLog.compress": "false",
    "spark.eventLog.rolling.enabled": "false",
    "spark.eventLog.logBlockUpdates.enabled": "true",
    "spark.broadcast.blockSize": "2m",
    "spark.locality.wait": "0",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
    "spark.cores.max": "2",
    "spark.shuffle.io.maxRetries": "0",
    "spark.speculation": "true",
    "spark.speculation.quantile": "0.75",
    "spark.speculation.minTaskRuntime": "4s",
    "spark.speculation.efficiency.enabled": "false",
}
DROPPED = {"Details", "details", "Stack Trace", "Full Stack Trace", "Log Urls", "modifiedConfigs"}
KEPT_PROPERTIES = {*SETTINGS, "spark.sql.execution.id"}


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def build(home: Path, scratch: Path) -> Path:
    classes, jar = scratch / "classes", scratch / "cases.jar"
    javac = ["javac", "-proc:none", "-Xlint:all,-path", "-cp", f"{home}/jars/*", "-d", str(classes)]
    subprocess.run([*javac, str(HERE / "Cases.java")], check=True)
    subprocess.run(["jar", "cf", str(jar), "-C", str(classes), "."], check=True)
    return jar


def write_codecs(home: Path, scratch: Path) -> None:
    log = subprocess.check_output(["zstd", "-dc", str(HERE / "spark-3.5.zst")])
    lines = log.splitlines(keepends=True)
    ends = [index for index, line in enumerate(lines) if b"SparkListenerJobEnd" in line]
    (scratch / "log").write_bytes(b"".join(lines[: ends[1] + 1]))
    java = ["java", "-cp", f"{build(home, scratch)}:{home}/jars/*", "Cases", str(scratch / "log")]
    for codec in ("lz4", "snappy"):
        subprocess.run([*java, codec, str(HERE / f"two-jobs.{codec}")], check=True)


def run_cases(home: Path, scratch: Path) -> Path:
    def environment(host: str) -> dict[str, str]:
        return os.environ | {
            "SPARK_HOME": str(home),
            "SPARK_LOCAL_IP": host,
            "SPARK_LOCAL_HOSTNAME": host,
            "SPARK_LOCAL_DIRS": str(scratch),
            "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        }

    jar, events = build(home, scratch), scratch / "events"
    events.mkdir()
    port = free_port()
    master = f"spark://127.0.0.1:{port}"
    daemons = [("master.Master", "127.0.0.1", ["--port", str(port)])] + [
        ("worker.Worker", host, ["--cores", "1", "--work-dir", str(scratch / host), master])
        for host in ("127.0.0.1", "127.0.0.2")
    ]
    with ExitStack() as running:
        for name, host, arguments in daemons:
            program = [str(home / "bin/spark-class"), f"org.apache.spark.deploy.{name}"]
            command = [*program, "--host", host, "--webui-port", "0", *arguments]
            daemon = running.enter_context(subprocess.Popen(command, env=environment(host)))
            running.callback(daemon.terminate)
        submit = [str(home / "bin/spark-submit"), "--master", master, "--class", "Cases"]
        for key, value in (SETTINGS | {"spark.eventLog.dir": str(events)}).items():
            submit += ["--conf", f"{key}={value}"]
        subprocess.run([*submit, str(jar)], env=environment("127.0.0.1"), cwd=scratch, check=True)
    return next(events.glob("app-*"))


def scrubbed(value: Any, key: str = "") -> Any:
    if key.endswith("Properties") or key == "Classpath Entries":
        return {name: text for name, text in (value or {}).items() if name in KEPT_PROPERTIES}
    if key == "JVM Information":
        return {}
    if key == "User":
        return "someone"
    if isinstance(value, dict):
        return {name: scrubbed(item, name) for name, item in value.items() if name not in DROPPED}
    if isinstance(value, list):
        return [scrubbed(item) for item in value]
    return value


def main() -> None:
    home, name = Path(sys.argv[1]).resolve(), sys.argv[2]
    with tempfile.TemporaryDirectory() as scratch:
        if name == "codecs":
            write_codecs(home, Path(scratch))
            return
        lines = run_cases(home, Path(scratch)).read_text(encoding="utf-8").splitlines()
    events = (scrubbed(json.loads(line)) for line in lines)
    log = "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)
    for private in (scratch, str(home), f'"{socket.gethostname()}', f'"{getpass.getuser()}"'):
        if private in log:
            sys.exit(f"the log still holds {private}")
    output = str(HERE / f"{name}.zst")
    subprocess.run(["zstd", "-19", "-q", "-f", "-o", output], input=log.encode(), check=True)


if __name__ == "__main__":
    main()
