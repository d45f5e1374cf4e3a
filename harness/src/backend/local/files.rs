//! The files through which a point's data reaches its processes, written once for many points.

use std::{
    any::Any,
    fs::{File, Permissions},
    io::{self, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    sync::{Arc, Weak},
};

use castally_scenario::data::Data;
use tempfile::{TempDir, TempPath};

use super::protocol::DataFiles;

#[derive(Default)]
pub(super) struct Files {
    /// Each file with the data that it holds. It goes when the harness lets go of that data.
    written: Vec<(Weak<dyn Any + Send + Sync>, TempPath)>,
    root: Option<TempDir>,
}

impl Files {
    /// A folder for one visit, beside the files of its data.
    pub fn prepare(&mut self, data: &Data) -> io::Result<(TempDir, DataFiles)> {
        self.written.retain(|(data, _)| data.strong_count() > 0);
        let input = self.file(&data.input, |input, file| input.write_to(file))?;
        let mut files = DataFiles { input, tables: Default::default() };
        for (name, versions) in &data.tables {
            let paths = versions
                .iter()
                .map(|contents| self.file(contents, |contents, file| contents.write_to(file)));
            files.tables.insert(name.clone(), paths.collect::<io::Result<_>>()?);
        }
        Ok((TempDir::new_in(self.root()?)?, files))
    }

    fn root(&mut self) -> io::Result<PathBuf> {
        if let Some(root) = &self.root {
            return Ok(root.path().into());
        }
        let private = Permissions::from_mode(0o700);
        Ok(self
            .root
            .insert(tempfile::Builder::new().prefix("castally-").permissions(private).tempdir()?)
            .path()
            .into())
    }

    fn file<T: Any + Send + Sync>(
        &mut self,
        data: &Arc<T>,
        write: fn(&T, &mut BufWriter<File>) -> io::Result<()>,
    ) -> io::Result<PathBuf> {
        if let Some((_, path)) = self
            .written
            .iter()
            .find(|(known, _)| std::ptr::addr_eq(known.as_ptr(), Arc::as_ptr(data)))
        {
            return Ok(path.to_path_buf());
        }
        let (file, path) = tempfile::NamedTempFile::new_in(self.root()?)?.into_parts();
        let mut file = BufWriter::with_capacity(1 << 20, file);
        write(data, &mut file)?;
        file.flush()?;
        let name = path.to_path_buf();
        self.written.push((Arc::downgrade(data) as _, path));
        Ok(name)
    }
}
