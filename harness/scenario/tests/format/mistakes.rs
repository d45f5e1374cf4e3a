//! What each kind of mistake is told, pinned as snapshots.

use crate::{options, problems_with, sweep};

fn transcript(cases: &[&str], told: impl Fn(&str) -> String) -> String {
    cases
        .iter()
        .map(|text| format!("{text}\n=> {}\n", told(text).replace('\n', "\n   ")))
        .collect::<Vec<_>>()
        .join("\n")
}

fn refusals(cases: &[&str]) -> String {
    transcript(cases, |text| problems_with(text, &options()))
}

#[test]
fn wrong_keys_and_values() {
    let told = refusals(&[
        "[broadcast]\nsize = 12MiB\nshape = map",
        "seed = 1\nseed = 2",
        "[brodcast]\n[cluster]\nexecutor = 2\npartitions = 3\ncores = [1, 2]\nlink = '25MB/s'",
        "[broadcast]\nsize = '12MiBs'\nserializer = 'bincod'\nblock_size = 'atuo'\nlazy = 'yes'",
        "[job]\nduration = 500\nadd_rate = '5/min'\nmax_attempts = 1.5\ncounting = 'twice'",
        "broadcast.size = '1t'\ncluster.executors = 1_000_000\nfaults.task_failure = nan\nseed = \
         -1",
        "[accumulator]\nname = 'a'\n[[stream]]",
        "extends = 'quikstart'",
    ]);
    insta::assert_snapshot!(told);
}

#[test]
fn wrong_jobs() {
    let told = refusals(&[
        "[job]\nsteps = ['lookup', 'add:x', 'cach', 'filter']\nactions = ['top', 'take:0']",
        "job.steps = ['ad']\n[[accumulator]]\nwhen = 'stats > 1'",
        "[[accumulator]]\nkind = 'summ'\nwhen = 'status = 5'\n[[accumulator]]\nwhen = 'path ~ ('",
        "[[accumulator]]\nkind = 'sum'\nof = 'amount'\nwhen = 'respons_ms > 1'",
        "[[accumulator]]\nwhen = 'status > 1 and bytes < 2 or'\n[[accumulator]]",
        "job.steps = ['shuffle', 'add']\naccumulator = [{ kind = 'sum', of = 'count' }, { when = \
         'status > 1' }]",
        "job.steps = []\n[[accumulator]]\nkind = 'histogram'\nbounds = [2, 1]",
        "job = { add_rate = '1k/s', actions = ['count', 'count'] }\n[stream]",
        "[broadcast]\nshape = 'bytes'\nshards = 2\nstrategy = 'per-task'\nreload_every = \
         2\nblock_size = 4",
        "input.partitions = '1M'\nstream.windows = 1000",
        "[[accumulator]]\n[expect]\n'broadcast.redy' = '< 1s'\n'broadcast.ready' = '< 5MiB'\n\
         'job.retries' = '5'\n'accumulator.count' = 'right'\njob = 'ok'",
    ]);
    insta::assert_snapshot!(told);
}

#[test]
fn wrong_faults() {
    let faults = [
        "partition = 1",
        "kind = 'task_failure'",
        "kind = 'task-failure'",
        "kind = 'task-failure'\nafter_action = 0",
        "kind = 'task-failure'\npartition = 0\nexecutor = 1",
        "kind = 'executor-kill'\nafter_action = 0",
        "kind = 'executor-kill'\nafter_action = 0\npartition = 3",
        "kind = 'executor-kill'\npartition = 0\nexecutor = 1\nholder_of = 3",
        "kind = 'cache-eviction'\nafter_action = 0\nexecutor = 1",
        "kind = 'relay-kill'\nblock = 0",
        "kind = 'driver-crash'\nwindow = 0\nphase = 'running'",
    ];
    let faults = faults.map(|fault| format!("[[fault]]\n{fault}"));
    insta::assert_snapshot!(refusals(&faults.each_ref().map(String::as_str)));
}

#[test]
fn wrong_sweeps() {
    let told = refusals(&[
        "[sweep]\n'broadcast.sise' = [1]\nseed = 3\n'cluster.cores' = [1, 0]\nname = \
         ['a']\nexlude = []",
        "[sweep]\n'broadcast.size' = ['1m', '1024k']",
        "[sweep]\nseed = { from = 1, to = 9, step = 0 }\ncluster.cores = { from = 1, to = 9, by = \
         2 }",
        "[sweep]\nseed = { from = 1, to = '1G', step = 1 }",
        "[sweep]\nseed = { from = 1, to = 999, step = 1 }\ncluster.cores = { from = 1, to = 999, \
         step = 1 }",
        "[sweep]\nseed = [1, 2]\n'cluster.cores' = [1]\ntogether = ['seed', 'cluster.cores']",
        "[sweep]\nseed = [1, 2]\nexclude = [{ seed = 3 }, { sed = 1 }, { seed = [1, 2] }]",
        "[sweep]\n'broadcast.shape' = ['map', 'bytes']\n'broadcast.shards' = [1, 2]",
        "[sweep]\n'accumulator.x.k' = [1]\n'spark.conf.spark.authenticate.secret' = ['a']",
    ]);
    insta::assert_snapshot!(told);
}

#[test]
fn what_cannot_matter() {
    let cases = [
        "[broadcast]\nentries = 5\nsize = '1m'\n[job]\nduration = '1s'\ncounting = 'spark'",
        "[[accumulator]]\nwhen = 'hit'\nof = 'ip'",
        "# nothing",
        "faults.cache_eviction = 0.1\n[[fault]]\nkind = 'task-panic'\npartition = 16",
    ];
    insta::assert_snapshot!(transcript(&cases, |text| sweep(text).warnings.join("\n")));
}
