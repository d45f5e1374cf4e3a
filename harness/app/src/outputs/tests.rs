use std::fs;

use super::*;

fn outputs(files: &[(&str, &str)]) -> Outputs {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Outputs::read(&[("out".into(), folder.path().into())])
}

fn messages(baseline: &Baseline, files: &[(&str, &str)]) -> Vec<String> {
    baseline.differences(&outputs(files)).into_iter().map(|it| it.message).collect()
}

#[test]
fn parts_order_headers_and_rounding_make_no_difference() {
    let baseline = Baseline::new(outputs(&[
        ("part-0.csv", "k,v\na,0.30000000000000004\n"),
        ("part-1.csv", "k,v\nb,2\n"),
        ("_SUCCESS", ""),
    ]));
    assert_eq!(messages(&baseline, &[("part-7.csv", "k,v\nb,2\na,0.3\n")]), [""; 0]);
    assert_eq!(messages(&baseline, &[("part-7.csv", "k,v\nb,2\na,0.31\n")]).len(), 1);
}

#[test]
fn lost_and_duplicated_rows_are_named_even_if_the_count_holds() {
    let baseline = Baseline::new(outputs(&[("part-0", "(1, 'a')\n(2, 'b')\n")]));
    assert_eq!(
        messages(&baseline, &[("part-0", "(1, 'a')\n(1, 'a')\n")]),
        [
            "out has 2 rows, and 2 without the fault: 1 lost, such as `2, b`; 1 duplicated, such as `1, a`"
        ]
    );
}

#[test]
fn a_column_that_varies_anyway_is_left_out_and_said() {
    let run = |rows: &str| outputs(&[("day=1/part-0.json", rows)]);
    let mut baseline = Baseline::new(run(r#"{"id":1,"at":"10:00"} {"id":2,"at":"10:01"}"#));
    baseline.learn(&run(r#"{"id":2,"at":"10:07"} {"id":1,"at":"10:08"}"#));
    assert_eq!(
        baseline.in_words(),
        ["the 2 rows of out, leaving out what varies without faults: at"]
    );
    assert!(baseline.differences(&run(r#"{"id":1,"at":"x"} {"id":2,"at":"y"}"#)).is_empty());
    assert_eq!(baseline.differences(&run(r#"{"id":1,"at":"x"} {"id":1,"at":"y"}"#)).len(), 1);
}

#[test]
fn a_table_whose_size_varies_cannot_vouch_for_anything() {
    let mut baseline = Baseline::new(outputs(&[("part-0", "1\n")]));
    assert!(baseline.can_differ());
    baseline.learn(&outputs(&[("part-0", "1\n2\n")]));
    assert!(!baseline.can_differ());
}

#[test]
fn a_stream_has_only_the_files_that_it_committed() {
    let files = |log| [("_spark_metadata/0", log), ("part-a.json", "1"), ("part-b.json", "1")];
    let baseline = Baseline::new(outputs(&[("part-a.json", "1")]));
    assert_eq!(messages(&baseline, &files("part-b.json")), [""; 0]);
    assert_eq!(messages(&baseline, &files("part-a.json part-b.json")).len(), 1);
}

#[test]
fn a_file_of_another_format_is_said_to_be_unreadable() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("part-0.orc"), [0xff, 0xfe, 0]).unwrap();
    let read = Outputs::read(&[("out".into(), folder.path().into())]);
    assert!(read.unreadable["out"].contains("not CSV"));
}
