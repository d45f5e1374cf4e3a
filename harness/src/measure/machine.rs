//! Describes the machine that measures.

use castally_results::Machine;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

/// The cores and memory are those that this process may use, so a container's limits count.
pub fn machine() -> Machine {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted);
    let limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    Machine {
        os: System::long_os_version().unwrap_or_else(|| std::env::consts::OS.into()),
        cpu: system.cpus().first().map(|cpu| cpu.brand().trim().into()).unwrap_or_default(),
        cores: std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32),
        memory: system.total_memory().min(limit),
    }
}
