//! Limits that belong to no single key. The reference lists those of each key beside it.

/// Points in one sweep, before exclusions.
pub const POINTS: usize = 10_000;

/// Accumulators in one scenario.
pub const ACCUMULATORS: usize = 1_000;

/// Blocks in one generated table.
pub const BLOCKS: u64 = 1 << 20;

/// Tasks in one sample, over all windows or batches and all actions.
pub const TASKS: u64 = 10_000_000;

/// Executors that are real processes on one machine.
pub const PROCESSES: u32 = 256;

/// Bytes in one scenario file.
pub const FILE_BYTES: u64 = 1 << 20;
