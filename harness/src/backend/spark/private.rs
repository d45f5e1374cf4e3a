//! The cluster that castally starts when no master is given.
//!
//! It is Spark's `local-cluster`: a standalone master and its workers inside the driver's JVM,
//! and a JVM for each executor. On its own that has one host name, and Spark never speculates on
//! the same host, so `executor.sh` gives each executor an address, or a namespace, of its own.

use std::{
    fs,
    io::{self, Read},
    net::{IpAddr, Ipv4Addr},
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
    process::Command,
};

use super::Installation;
use crate::links::Network;

/// A line for every task would slow Spark down.
const LOGGING: &str = "\
rootLogger.level = warn
rootLogger.appenderRef.log.ref = log
appender.log.type = Console
appender.log.name = log
appender.log.target = SYSTEM_ERR
appender.log.layout.type = PatternLayout
appender.log.layout.pattern = %d{HH:mm:ss.SSS} %p %c{1}: %m%n%ex
";

pub struct Cluster<'a> {
    pub installation: &'a Installation,
    pub network: Option<&'a Network>,
    pub executors: u32,
}

impl Cluster<'_> {
    /// Lays out a Spark home in `scratch`, points `submit` at it, and returns the settings that
    /// go with it. Workers write into their home, so the installed one will not do.
    pub fn prepare(
        &self,
        scratch: &Path,
        log: &Path,
        submit: &mut Command,
    ) -> io::Result<Vec<(&'static str, String)>> {
        let (home, launcher) = (scratch.join("home"), scratch.join("launcher"));
        fs::create_dir_all(home.join("conf"))?;
        fs::write(home.join("conf/log4j2.properties"), LOGGING)?;
        for part in ["bin", "jars"] {
            symlink(self.installation.home().join(part), home.join(part))?;
        }
        fs::create_dir_all(launcher.join("bin"))?;
        fs::write(launcher.join("bin/java"), include_str!("executor.sh"))?;
        fs::set_permissions(launcher.join("bin/java"), fs::Permissions::from_mode(0o700))?;
        let hosts: String = (1..=self.executors as usize).map(|host| self.line(host)).collect();
        fs::write(launcher.join("hosts"), hosts)?;

        let driver = self.address(0).to_string();
        submit.env("SPARK_HOME", &home).env("SPARK_CONF_DIR", home.join("conf"));
        submit.env("SPARK_LOCAL_IP", &driver).env("SPARK_LOCAL_HOSTNAME", &driver);
        submit.env("SPARK_LOCAL_DIRS", scratch);
        submit.env("CASTALLY_JAVA", self.installation.java()).env("CASTALLY_LOG", log);
        let java_options = format!("-XX:-UsePerfData \"-Djava.io.tmpdir={}\"", scratch.display());
        Ok(vec![
            ("spark.driver.host", driver),
            ("spark.driver.defaultJavaOptions", java_options),
            ("spark.executorEnv.JAVA_HOME", launcher.display().to_string()),
            ("spark.master.rest.enabled", "false".into()),
            // Otherwise any user of this machine could run code through the master.
            ("spark.authenticate", "true".into()),
            ("spark.authenticate.secret", secret()?),
        ])
    }

    fn line(&self, host: usize) -> String {
        let switch = self.network.map(|network| network.switch(host)).unwrap_or_default();
        format!("{} {}\n", self.address(host), switch.join(" ".as_ref()).display())
    }

    fn address(&self, host: usize) -> IpAddr {
        // Only Linux answers on the whole loopback range.
        let offset = if cfg!(target_os = "linux") { host as u32 } else { 0 };
        let loopback = Ipv4Addr::from_bits(Ipv4Addr::LOCALHOST.to_bits() + offset);
        self.network.map_or(loopback.into(), |network| network.address(host))
    }
}

fn secret() -> io::Result<String> {
    let mut bytes = [0; 16];
    fs::File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
