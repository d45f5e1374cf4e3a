//! JSON Lines, Parquet, and folders of parts.

use parquet::{
    basic::Compression,
    data_type::{ByteArrayType, Int32Type, Int64Type},
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::parser::parse_message_type,
};

use super::*;

fn json(contents: &str) -> Result<Table, String> {
    input("log.jsonl", contents, Malformed::Error)
}

#[test]
fn json_lines_read_as_the_same_rows_in_csv() {
    let lines = "\u{feff}{\"ip\":\"a\",\"ms\":1}\r\n\n{\"MS\":\"2\",\"x\":[{}],\"IP\":\"\\u00e9\"}\n\
                 {\"ip\":7,\"ms\":null}\n{}";
    let same = input("log.csv", "ip,ms,x\na,1,\né,2,\n7,,\n,,x\n", Malformed::Error).unwrap();
    assert_eq!(json(lines).unwrap(), same);
    let table = entries("geo.jsonl", r#"{"city":"Oslo","ip":"a","at":[1,2]}"#);
    assert_eq!(table.unwrap(), ["a=Oslo,[1,2]"]);
}

#[test]
fn compressed_text_reads_as_plain_and_a_cut_off_file_is_an_error() {
    let text = "ip,ms\na,1\nb,2\n";
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut gzip, text.as_bytes()).unwrap();
    let zstd = zstd::encode_all(text.as_bytes(), 1).unwrap();
    for (name, bytes) in [("log.CSV.gz", gzip.finish().unwrap()), ("log.csv.zst", zstd)] {
        assert_eq!(input(name, &bytes, Malformed::Error), input("log.csv", text, Malformed::Error));
        refused(input(name, &bytes[..bytes.len() - 3], Malformed::Keep), &[name]);
    }
}

#[test]
fn a_dotted_column_looks_into_nested_objects() {
    let folder = folder(&[("a.json", br#"{"geo":{"at":{"x":3},"city":"Oslo"}}"#)]);
    let columns = [("geo.at.x", Reads::Numbers), ("geo.city", Reads::Text)];
    let table = input_at(&folder.path().join("a.json"), &columns, Malformed::Error).unwrap();
    assert_eq!((table.columns["geo.at.x"].ints.get(0), texts(&table, "geo.city")[0]), (3, "Oslo"));
}

#[test]
fn bad_json_is_named_by_its_line_or_kept() {
    let cut = "{\"ip\":\"a\",\"ms\":1}\n\n{\"ip\":\"b\n";
    refused(json(cut), &["log.jsonl, line 3", "not a JSON object"]);
    assert_eq!(input("log.jsonl", cut, Malformed::Keep).unwrap().malformed, [false, true]);
    refused(json(r#"{"ip":"a","ms":NaN}"#), &["line 1", "at `NaN}`"]);
    refused(json("[{\"ip\":\"a\"}]"), &["line 1", "JSON array"]);
    refused(json(r#"{"ip":"a","ms":1,"ms":2}"#), &["line 1", "both named `ms`"]);
    refused(json(r#"{"ips":"a","ms":1}"#), &["no column `ip`", "did you mean `ips`?"]);
}

/// Two row groups of `rows` rows, in which every third `ms` is null.
fn parquet(rows: i64) -> Vec<u8> {
    let schema = "message log { required binary ip (UTF8); optional int64 ms; \
                  required group sale { required int32 price (DECIMAL(9,2)); } }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(Vec::new(), schema, properties.into()).unwrap();
    for range in [0..rows, rows..2 * rows] {
        let ips: Vec<_> = range.clone().map(|row| format!("v{row}").as_str().into()).collect();
        let levels: Vec<_> = range.clone().map(|row| i16::from(row % 3 != 0)).collect();
        let times: Vec<_> = range.clone().filter(|row| row % 3 != 0).collect();
        let prices: Vec<_> = range.map(|row| 150 + row as i32).collect();
        let mut group = file.next_row_group().unwrap();
        for index in 0..3 {
            let mut column = group.next_column().unwrap().unwrap();
            let written = match index {
                0 => column.typed::<ByteArrayType>().write_batch(&ips, None, None),
                1 => column.typed::<Int64Type>().write_batch(&times, Some(&levels), None),
                _ => column.typed::<Int32Type>().write_batch(&prices, None, None),
            };
            written.and_then(|_| column.close()).unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

#[test]
fn parquet_reads_as_the_same_rows_in_csv() {
    let row =
        |row| format!("v{row},{}\n", if row % 3 == 0 { String::new() } else { format!("{row}") });
    let csv = format!("ip,ms\n{}", (0..20_000).map(row).collect::<String>());
    let same = input("log.csv", csv, Malformed::Error).unwrap();
    assert_eq!(input("log.parquet", parquet(10_000), Malformed::Error).unwrap(), same);

    let folder = folder(&[("geo.parquet", &parquet(1))]);
    assert_eq!(entries_at(folder.path()).unwrap(), ["v0=,1.50", "v1=1,1.51"]);
    let prices = |reads| input_at(folder.path(), &[("sale.price", reads)], Malformed::Error);
    assert_eq!(prices(Reads::Numbers).unwrap().columns["sale.price"].floats, [1.5, 1.51]);
    refused(prices(Reads::WholeNumbers), &["geo.parquet, row 1", "not a whole number"]);
}

#[test]
fn damaged_parquet_never_panics() {
    let bytes = parquet(5);
    let folder = folder(&[]);
    let errors = (0..bytes.len()).filter(|&index| {
        let mut damaged = bytes.clone();
        damaged[index] ^= 0x55;
        fs::write(folder.path().join("geo.parquet"), damaged).unwrap();
        entries_at(folder.path()).is_err()
    });
    assert!(errors.count() > 100);
}

#[test]
fn a_folder_is_read_as_spark_writes_it() {
    let parts = folder(&[
        ("_SUCCESS", b""),
        ("day=2/part-00000.csv", b"ms,ip\n3,c\n"),
        ("day=1%3A30/part-00001.csv", b"ip,ms\nb,2\n"),
        ("day=1%3A30/part-00000.csv", b"ip,ms\na,1\n"),
        ("day=1%3A30/part-00002.csv", b""),
        ("day=1%3A30/.part-00000.csv.crc", b"crc"),
    ]);
    assert_eq!(entries_at(parts.path()).unwrap(), ["a=1,1:30", "b=2,1:30", "c=3,2"]);
    let days = input_at(parts.path(), &[("day", Reads::Text)], Malformed::Error).unwrap();
    assert_eq!(texts(&days, "day"), ["1:30", "1:30", "2"]);

    let read = |files: &[(&str, &[u8])]| entries_at(folder(files).path());
    refused(read(&[("a.csv", b"ip\nx"), ("b.csv", b"ip\nx")]), &["b.csv, line 2", "a.csv, line 2"]);
    refused(read(&[("a.csv", b"ip\nx"), ("b.jsonl", b"{}")]), &["b.jsonl", "format"]);
    refused(read(&[("_delta_log/0.json", b"{}")]), &["Delta"]);
    refused(read(&[("_SUCCESS", b"")]), &["no data file"]);
}

/// The folder that `spark/make.py` has Spark write.
#[test]
fn parquet_that_spark_wrote_gives_the_values_that_it_was_given() {
    let visits = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/data/tests/spark/visits");
    let column = |name: &str, reads| {
        input_at(&visits, &[(name, reads)], Malformed::Error)
            .map(|table| table.columns[name].clone())
    };
    let cells =
        |name| Vec::from_iter(column(name, Reads::Text).unwrap().texts.iter().map(String::from));
    assert_eq!(cells("ip"), ["10.0.0.1", "10.0.0.2", "10.0.0.4", "10.0.0.3"]);
    assert_eq!(cells("country"), ["NZ", "NZ", "", "a/b"]);
    assert_eq!(cells("geo.city"), ["Ōtaki", "", "", "Lyon, Rhône"]);
    assert_eq!(cells("slow"), ["true", "", "false", "false"]);
    assert_eq!(cells("day"), ["2024-02-29", "1969-12-31", "", "2030-01-01"]);
    assert_eq!(cells("seen")[1], "1969-12-31 00:00:00");
    let times = column("ms", Reads::WholeNumbers).unwrap();
    assert_eq!(
        (times.ints.iter().collect(), times.missing),
        (vec![12, 0, 0, 7], vec![false, true, false, false])
    );
    assert_eq!(column("price", Reads::Numbers).unwrap().floats, [1.5, -20.25, 0.0, 3.0]);
    assert_eq!(column("geo.latitude", Reads::Numbers).unwrap().floats.get(1), -20.25 / 8.0);
    refused(column("tags", Reads::Text), &["`tags` holds lists"]);
}
