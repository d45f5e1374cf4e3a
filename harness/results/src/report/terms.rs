//! What castally's own words mean, for a reader who meets them here first.

use crate::{
    Results,
    analysis::{distinct, metrics},
};

pub const PAIR: &str = "A pair is two points that differ in one setting alone. It agrees if it \
    differs in the same direction as the median of all pairs.";

/// The words of the title and the verdict.
pub fn opening(results: &Results) -> String {
    let words = results.only_application().is_none().then_some(
        "A point is one combination of settings, and each run of it is a sample. A point passes if \
         every sample passes its checks.",
    );
    let backends = distinct(results.points.iter().map(|point| &*point.backend));
    let backends = backends.into_iter().filter_map(|backend| match backend {
        "local" => Some(
            "The backend local is castally's own engine, in real processes on this machine. It is \
             not Spark's local mode.",
        ),
        "sim" => {
            Some("The backend sim is castally's engine on a simulated network, in virtual time.")
        }
        _ => None,
    });
    words.into_iter().chain(backends).collect::<Vec<_>>().join(" ")
}

/// Each metric's name, with its definition and its key in scenarios and exports.
pub fn of_metrics<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<(String, String)> {
    let known = names.into_iter().filter_map(metrics::info);
    let defined = known.map(|it| {
        let definition = it.description.replace("`job.time`", "job time").replace('`', "");
        (it.words.to_owned(), format!("{definition}. Its key is {}.", it.name))
    });
    defined.collect()
}
