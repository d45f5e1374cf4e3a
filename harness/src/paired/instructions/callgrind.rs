//! Counts instructions under valgrind's callgrind, from within the process that it runs.

use std::{fs, io, path::Path, process::Command};

/// The start of the names of the files that callgrind writes. It adds `.1`, `.2` and so on.
const DUMP: &str = "dump";

/// The requests of valgrind's `callgrind.h`, whose numbers never change.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(super) enum Request {
    Dump = 0x4354_0000,
    Zero = 0x4354_0001,
    StartCounting = 0x4354_0004,
    StopCounting = 0x4354_0005,
}

/// A command that runs the program which is added to it, and dumps into `folder`. Until counting
/// starts, valgrind is much faster, which shortens the making and checking of data.
pub fn under_callgrind(folder: &Path) -> Command {
    let mut command = Command::new("valgrind");
    command.args(["--quiet", "--tool=callgrind", "--instr-atstart=no", "--vgdb=no"]);
    // Valgrind expands `%` in the name.
    let file = folder.join(DUMP).to_string_lossy().replace('%', "%%");
    command.arg(format!("--callgrind-out-file={file}"));
    command
}

/// Lets callgrind run at full speed until the next counted sample. Each such switch makes it
/// translate the program anew, so it is done between points and not between samples.
pub fn pause() {
    request(Request::StopCounting);
}

/// The instructions since the latest [`Request::Zero`]. `number` counts this process's dumps from 1.
pub(super) fn dump(folder: &Path, number: u64) -> io::Result<u64> {
    request(Request::Dump);
    let file = folder.join(format!("{DUMP}.{number}"));
    let text = fs::read(&file)?;
    fs::remove_file(&file)?;
    let text = String::from_utf8_lossy(&text);
    let total =
        text.lines().rev().find_map(|line| line.strip_prefix("totals:")?.trim().parse().ok());
    total.ok_or_else(|| io::Error::other("callgrind's dump has no total"))
}

/// Does nothing outside valgrind. The crates that wrap these few instructions need libclang to build.
#[allow(unsafe_code)]
pub(super) fn request(request: Request) {
    let arguments = [request as u64, 0, 0, 0, 0, 0];
    // SAFETY: these are the sequences of `valgrind.h`. The rotations add up to whole turns and the
    // last instruction changes nothing, so a processor only sets its flags. Valgrind reads the six
    // arguments, which outlive the block, and writes the one register that is declared.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") arguments.as_ptr(), inout("rdx") 0_u64 => _, options(nostack),
        );
    }
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!(
            "ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61",
            "orr x10, x10, x10",
            in("x4") arguments.as_ptr(), inout("x3") 0_u64 => _, options(nostack),
        );
    }
}
