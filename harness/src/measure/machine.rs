//! Describes the machine that measures.

use castally_results::Machine;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

/// The cores and memory are those that this process may use, so a container's limits count.
/// What the system does not tell stays empty.
pub fn machine() -> Machine {
    let mut machine = Machine {
        os: System::long_os_version().unwrap_or_else(|_| std::env::consts::OS.into()),
        cores: std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32),
        ..Machine::default()
    };
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    if let Ok(system) = System::new_with_specifics(wanted) {
        let limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
        machine.cpu = system.cpus().first().map_or("", |cpu| cpu.brand().trim()).into();
        machine.memory = system.total_memory().min(limit);
    }
    machine
}
