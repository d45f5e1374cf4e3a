//! The keys of `[app]`.

use std::sync::LazyLock;

use super::key::{Key, Section, key};
use crate::App;

pub(crate) static APP: LazyLock<Section<App>> = LazyLock::new(|| {
    type Table = App;
    let keys = vec![
        key!(
            command,
            "The program and its arguments. `{out}` is a fresh path for each run, which \
             `CASTALLY_OUT` holds too. `-- COMMAND` on the command line sets this key."
        ),
        key!(outputs, "The files and folders to compare between runs."),
        key!(network, "Lets the application reach beyond its own loopback."),
        key!(build, "A command that builds the application, such as `[\"mvn\", \"package\"]`."),
        key!(vars, "Text for each `{NAME}` in `command` and `outputs`. Sweep `app.vars.NAME`."),
        key!(
            folder,
            "Where the commands run. Default: the folder of the file that holds `command`, or for \
             `-- COMMAND` the current one."
        )
        .derived(),
    ];
    let doc = "Your own Spark application, run as it is. Beside it, these apply: `[spark]`, \
         `broadcast.block_size` and `broadcast.compression` (Spark gets only those that you set), \
         faults, `[measure]` (by default one run, with a timeout of an hour), thresholds in \
         `[expect]`, `[plan]` and `[sweep]`.";
    Section::new("app", doc, Table::default(), keys)
});
