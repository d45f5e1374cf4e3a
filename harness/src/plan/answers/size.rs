//! The size of the table to plan for, from `plan.size`, `plan.rows` or `plan.file_size`.

use std::{fs, io, path::Path};

use castally_scenario::{Broadcast, Scenario, data::DataStore};

use crate::{failure::Failure, plan::calibrate};

/// In bytes of keys and values.
pub fn planned_bytes(
    scenario: &Scenario,
    table: &Broadcast,
    bytes_per_row: f64,
) -> Result<u64, Failure> {
    let plan = &scenario.plan;
    let of_rows = |rows: u64| (rows as f64 * bytes_per_row).round() as u64;
    let bytes = match (plan.size.map(|size| size.0).or(plan.rows.map(of_rows)), &table.file) {
        (Some(bytes), _) => bytes,
        (None, None) => table.entries.map_or(table.size.0, of_rows),
        (None, Some(file)) => {
            let sample = calibrate::contents(&mut DataStore::default(), scenario, table.clone())?;
            let scale = match plan.file_size {
                None => 1.0,
                Some(planned) => {
                    let stored = stored_bytes(file).map_err(|cause| {
                        let file = file.display();
                        Failure::bad_input(format!("cannot tell the size of {file}: {cause}"))
                    })?;
                    planned.0 as f64 / stored.max(1) as f64
                }
            };
            (sample.bytes() as f64 * scale).round() as u64
        }
    };
    Ok(bytes.max(1))
}

/// Of a file, or of a folder's parts. Spark's own markers and checksums are no data.
fn stored_bytes(path: &Path) -> io::Result<u64> {
    if !path.is_dir() {
        return Ok(fs::metadata(path)?.len());
    }
    let mut bytes = 0;
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if !entry.file_name().to_string_lossy().starts_with(['.', '_']) {
            bytes += stored_bytes(&entry.path())?;
        }
    }
    Ok(bytes)
}
