//! The terminal's table, and what the findings claim.

use castally_results::*;

use crate::sample::*;

pub fn prose(results: &Results) -> String {
    table(results).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Two serializers at each of `sizes` sizes, where `factor` gives json's time against bincode's.
pub fn duel(
    sizes: u32,
    samples: usize,
    noise: &mut Noise,
    mut factor: impl FnMut(f64) -> f64,
) -> Results {
    let sizes: Vec<f64> = (1..=sizes).map(f64::from).collect();
    let axes = [
        numbers("broadcast.size", Unit::Count, &sizes),
        names("broadcast.serializer", &["json", "bincode"]),
    ];
    sweep(&axes, &["local"], |point| {
        let size = point.params["broadcast.size"].as_f64().unwrap();
        let factor =
            if point.labels["broadcast.serializer"] == "json" { factor(size) } else { 1.0 };
        point.metrics.insert("broadcast.ready".into(), noise.timing(size * factor, samples));
    })
}

#[test]
fn five_axes_fit_a_terminal() {
    let text = table(&five_axes(2, &["local"]));
    assert!(text.lines().all(|line| line.chars().count() <= 120));
    insta::assert_snapshot!(text);
}

#[test]
fn failures_come_with_their_cause_and_a_command() {
    insta::assert_snapshot!(table(&troubled()));
}

#[test]
fn equal_settings_are_seldom_given_a_winner_and_unequal_ones_nearly_always() {
    for sizes in [1, 4, 12] {
        let (mut noise, mut between_points) = (Noise(3), Noise(4));
        let mut wins = |factor: f64| {
            let trials = (0..200)
                .map(|_| duel(sizes, 6, &mut noise, |_| factor * between_points.factor(0.05)));
            trials.filter(|results| prose(results).contains(" wins on ")).count()
        };
        let (by_chance, deserved) = (wins(1.0), wins(1.2));
        assert!(
            by_chance <= 4 && deserved >= 190,
            "{sizes} sizes: {by_chance} and {deserved} of 200"
        );
    }
}

#[test]
fn too_few_samples_prove_nothing() {
    let text = prose(&duel(1, 2, &mut Noise(5), |_| 2.0));
    assert!(text.contains("ahead of json") && text.contains("too few samples to tell"), "{text}");
}

#[test]
fn a_lead_that_reverses_is_not_a_win() {
    let text = prose(&duel(4, 6, &mut Noise(6), |size| if size < 2.0 { 0.5 } else { 2.0 }));
    assert!(text.contains("depends on size: json leads by") && !text.contains("wins"), "{text}");
    assert!(text.contains("at 1, bincode leads by"), "{text}");
}

#[test]
fn a_missing_point_does_not_tilt_a_comparison() {
    let mut results = duel(9, 6, &mut Noise(7), |_| 1.5);
    results.points.retain(|it| {
        it.labels["broadcast.serializer"] == "bincode" || it.labels["broadcast.size"] == "1"
    });
    assert!(prose(&results).contains("bincode wins on broadcast time"));
}

#[test]
fn a_backend_to_which_an_axis_does_not_apply_stands_beside_each_of_its_values() {
    let axes = [names("broadcast.serializer", &["bincode", "json"])];
    let mut results = sweep(&axes, &["spark", "local"], |point| {
        let seconds = if point.backend == "spark" {
            12.0
        } else {
            point.labels["broadcast.serializer"].len() as f64 - 1.0
        };
        point
            .metrics
            .insert("broadcast.ready".into(), exact(Unit::Seconds, Better::Lower, seconds));
    });
    results.points.remove(0);
    (results.points[0].labels, results.points[0].params) = Default::default();
    let text = prose(&results);
    assert!(text.contains("bincode 12 s 6 s 0.5x json 12 s 3 s 0.25x"), "{text}");
    assert!(
        text.contains("local wins on broadcast time, by 2.83x over spark (median of 2"),
        "{text}"
    );
}

#[test]
fn simulated_times_are_marked_and_win_nothing() {
    let mut noise = Noise(8);
    let text = prose(&sweep(&[], &["sim", "spark"], |point| measure(point, &mut noise)));
    assert!(
        text.contains("sim ~4") && text.contains("~ marks simulated") && !text.contains("wins"),
        "{text}"
    );
}

#[test]
fn every_unknown_metric_is_shown_and_higher_can_be_better() {
    let results = sweep(&[names("kind", &["sum", "count"])], &["laws"], |point| {
        let rate = exact(Unit::PerSecond, Better::Higher, point.labels["kind"].len() as f64);
        point.metrics.extend((0..30).map(|index| (format!("law.speed_{index:02}"), rate.clone())));
    });
    let text = table(&results);
    assert!((0..30).all(|index| text.contains(&format!("speed_{index:02}"))), "{text}");
    assert!(text.lines().all(|line| line.chars().count() <= 120));
    assert!(text.contains("count wins on law.speed_00, by 1.67x over sum"), "{text}");
}

#[test]
fn users_text_cannot_drive_the_terminal() {
    let text = styled_table(&full_of("\u{1b}]0;title\u{7}\r"));
    assert!(
        text.contains("\\u{1b}]0;title")
            && !text.contains("\u{1b}]")
            && !text.contains(['\u{7}', '\r'])
    );
}

#[test]
fn notes_that_differ_only_in_their_figures_are_said_once() {
    let mut results = five_axes(1, &["local"]);
    results
        .points
        .iter_mut()
        .zip(1..)
        .for_each(|(point, bytes)| point.notes.push(format!("holds {bytes} B")));
    results.points[5].notes.push("holds a handle".into());
    let text = prose(&results);
    assert!(
        text.contains("holds 1 B (and 23 more like it)") && text.contains("holds a handle"),
        "{text}"
    );
    assert_eq!(text.matches("holds").count(), 2);
}

#[test]
fn the_terminal_and_the_report_show_each_value_and_what_spark_would_report() {
    let mut results = sweep(&[], &["local"], |point| measure(point, &mut Noise(9)));
    assert!(prose(&results).contains("accumulator observed hits count 8000"));
    results.points[0].accumulators.get_mut("hits").unwrap().on_spark = Some(16000.into());
    assert!(prose(&results).contains("Spark would report hits count 8000 16000"));
    assert!(report::html(&results).contains(">16000<"));
}
