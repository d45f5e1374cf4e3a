use std::{
    io::Read,
    os::unix::process::ExitStatusExt,
    process::{Command, Stdio},
    sync::mpsc,
    time::Duration,
};

use super::*;

const PLENTY: Duration = Duration::from_secs(60);
const BRIEFLY: Duration = Duration::from_millis(30);

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

#[test]
fn a_tool_gives_its_output_or_its_complaint() {
    let input = vec![b'x'; 1 << 20];
    assert_eq!(output(&mut shell("cat"), &input).unwrap(), input);
    let complaint = |mut command| output(&mut command, b"").unwrap_err().to_string();
    assert_eq!(complaint(shell("echo no luck >&2; exit 1")), "no luck");
    assert_eq!(complaint(shell("exit 4")), "sh ended with exit status: 4");
    assert!(complaint(Command::new("/no/such/tool")).starts_with("cannot start /no/such/tool: "));
}

#[test]
fn dropping_a_process_ends_what_it_started() {
    let mut command = shell("(sleep 60; echo survived) & echo; wait");
    let mut process = Process::start(command.stdout(Stdio::piped())).unwrap();
    let mut pipe = process.stdout.take().unwrap();
    pipe.read_exact(&mut [0]).unwrap();
    assert_eq!(process.wait(BRIEFLY), Err(Unfinished::Late));
    drop(process);
    assert_eq!(std::io::read_to_string(pipe).unwrap(), "");
}

#[test]
fn a_process_that_outlives_its_parent_is_noticed() {
    let leaves = |script| Process::start(&mut shell(script)).unwrap().leaves_processes(PLENTY);
    assert!(leaves("sleep 60 &"));
    assert!(!leaves("true"));
}

#[test]
fn replies_are_told_from_other_output_and_a_child_may_end_by_itself() {
    let (sender, printed) = mpsc::channel();
    let mut command = shell("while read -r word; do echo noise; echo \"re:$word\"; done; exit 7");
    let note = move |line: &[u8]| sender.send(line.to_vec()).unwrap();
    let mut child = Conversation::start(&mut command, "re:", note).unwrap();
    assert_eq!(child.receive(BRIEFLY), Err(NoReply::Late));
    child.send("one");
    assert_eq!(child.receive(PLENTY).unwrap(), b"one\n");
    assert_eq!(printed.recv().unwrap(), b"noise\n");
    assert_eq!(child.end(PLENTY).code(), Some(7));
    assert_eq!(child.receive(PLENTY), Err(NoReply::Ended));
}

#[test]
fn a_child_that_does_not_end_is_killed_after_its_grace() {
    let mut child = Conversation::start(&mut shell("exec sleep 60"), "", |_| {}).unwrap();
    assert_eq!(child.end(BRIEFLY).signal(), Some(9));
}

#[test]
fn a_child_has_ended_even_if_its_own_child_holds_the_output_open() {
    let child = Conversation::start(&mut shell("sleep 600 &"), "", |_| {}).unwrap();
    assert_eq!(child.receive(PLENTY), Err(NoReply::Ended));
}
