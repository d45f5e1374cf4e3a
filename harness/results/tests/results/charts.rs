//! Charts draw whatever they are given.

use castally_results::{Unit, chart::*};

fn texts(figure: &Figure) -> Vec<String> {
    let svg = roxmltree::Document::parse(figure.svg()).unwrap();
    let texts = svg.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap().trim().to_owned()).collect()
}

#[test]
fn any_two_values_draw_on_any_axis() {
    let values =
        [0.0, -3.0, 1.0, 1.0 + 1e-15, 1e-99, 1e-320, 1e99, f64::MAX, f64::INFINITY, f64::NAN];
    for axis in [Axis::linear, Axis::log, Axis::fitted] {
        for (a, b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
            let dots = [Dot::at(a, b).within(Some((a, b))), Dot::at(b, a)];
            let chart =
                LineChart::new("", axis("x", Unit::Bytes).zoomed(), axis("y", Unit::Seconds));
            let figure = chart
                .series(Series::line("", dots))
                .series(Series::dashed("", dots))
                .level(a, "")
                .marker(a, b, "")
                .figure();
            assert!(texts(&figure).len() < 40 && !figure.svg().contains("NaN"), "{a} and {b}");
        }
    }
}

#[test]
fn empty_charts_draw() {
    let chart = LineChart::new("", Axis::categories("x", [""; 0]), Axis::log("y", Unit::Count));
    assert!(texts(&chart.series(Series::line("nothing", [])).figure()).contains(&"nothing".into()));
    assert_eq!(texts(&HeatMap::default().figure()), [""; 0]);
}

#[test]
fn axes_have_round_figures_and_equal_ratios_are_equal_steps_on_a_log_axis() {
    let dots = [Dot::at(1.0, 0.0), Dot::at(100.0, 3e6), Dot::at(10_000.0, 4e6)];
    let chart = LineChart::new("", Axis::log("", Unit::Count), Axis::linear("", Unit::Bytes));
    let figure = chart.series(Series::line("", dots)).figure();
    let labels = "0 B|1 MiB|2 MiB|3 MiB|4 MiB|1|10|100|1,000|10,000|log scale";
    assert_eq!(texts(&figure).join("|"), labels);
    let svg = roxmltree::Document::parse(figure.svg()).unwrap();
    let x: Vec<i32> =
        svg.descendants().filter_map(|node| node.attribute("cx")?.parse().ok()).collect();
    assert!((x[0] + x[2] - 2 * x[1]).abs() <= 1 && x[0] < x[2], "{x:?}");
}

#[test]
fn labels_stay_text() {
    let text = "</text><a>&\0";
    let chart =
        LineChart::new(text, Axis::categories(text, [text]), Axis::linear(text, Unit::Count));
    let figure = chart.series(Series::dots(text, [Dot::at(0.0, 1.0)])).event(0.0, text).figure();
    assert_eq!(texts(&figure).iter().filter(|it| *it == "</text><a>&\\u{0}").count(), 5);
}
