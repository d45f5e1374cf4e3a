//! CSV and its relatives, as people save them.

use super::*;

const CLEAN: &str = "ip,ms,note\na,1,x\nb,2.5,\"y, z\"\na,,w\n";

fn csv(contents: impl AsRef<[u8]>) -> Result<Table, String> {
    input("log.csv", contents, Malformed::Error)
}

#[test]
fn ordinary_forms_read_as_the_clean_file() {
    let clean = csv(CLEAN).unwrap();
    assert_eq!(texts(&clean, "ip"), ["a", "b", "a"]);
    assert_eq!(clean.columns["ms"].floats, [1.0, 2.5, 0.0]);
    assert_eq!(clean.columns["ms"].missing, [false, false, true]);
    let forms = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace('\n', "\n\n  \n,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.trim_end().into(),
        CLEAN.replace("ip,ms", " IP , Ms"),
        CLEAN.replace("a,1,", " a , 1.0e0 ,"),
        CLEAN.replace("y, z", "y\n\"\"z\"\", 1, 2"),
        format!("Access log\n\n{CLEAN}"),
        format!("IP,,\n{CLEAN}"),
        format!("Exported,today\nBy,export tool\n\n{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
    ];
    for form in forms {
        assert_eq!(csv(&form).as_ref(), Ok(&clean), "{form:?}");
        let unnamed = folder(&[("log.csv", form.as_bytes())]);
        let rows = input_at(&unnamed.path().join("log.csv"), &[], Malformed::Error);
        assert_eq!(rows.map(|table| table.rows), Ok(3), "with no column used: {form:?}");
    }
}

#[test]
fn a_bad_row_is_named_by_file_and_line_whatever_ends_the_lines() {
    for end in ["\n", "\r\n", "\r"] {
        let with = |row: &str| csv(format!("ip,ms\na,1\nb,2\n{row}\nc,3\n").replace('\n', end));
        refused(with("d"), &["log.csv, line 4", "1 field, but the header has 2", "\"keep\""]);
        refused(with("d,1,2"), &["line 4", "3 fields", "double quotes"]);
        refused(with("d,n/a"), &["line 4", "`n/a` in column `ms` is not a number"]);
        refused(with("d,\"1,200\""), &["line 4", "like 1234.5"]);
        refused(with("d,NaN"), &["line 4", "finite"]);
        refused(with("ip,ms"), &["line 4", "repeats the header"]);
        refused(with("d,\"4"), &["line 4", "double quote"]);
    }
    refused(csv("ip,ms\r\n\r\n\"a\r\nb\",1\r\n\r\nc\r\n"), &["line 6"]);
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    refused(csv("address,ms\na,1\n"), &["line 1", "no column `ip`", "`address`, `ms`"]);
    refused(csv("ips;msec\na;1\n"), &["did you mean `ips`?"]);
    refused(csv("ip,ms,ip\na,1,b\n"), &["columns 1 and 3 are both named `ip`"]);
    refused(csv("a,1\nb,2\n"), &["line 1", "no header"]);
    refused(csv("a,1\nip,ms\nb,2\n"), &["line 1", "above the header on line 2"]);
    refused(csv("ip,ms\na,1\nTotal,1\n"), &["line 3", "totals"]);
    refused(csv("ip;ms\na;30\nb;1.200\n"), &["line 3", "may mean 1200"]);
    assert_eq!(csv("ip;ms\na;1.200\nb;0.5\n").unwrap().columns["ms"].floats, [1.2, 0.5]);
    refused(csv(b"ip,ms\n\xe9,1\n"), &["line 2", "UTF-8"]);
    refused(csv(b"\xff\xfei\0p\0,\0m\0s\0\n\0"), &["UTF-8"]);
    refused(csv(""), &["empty"]);
    refused(input("log.xlsx", "PK", Malformed::Error), &["save it as CSV"]);
}

#[test]
fn a_row_of_totals_is_refused_in_any_spelling_unless_spark_wrote_it() {
    for label in ["total", " GRAND TOTAL ", "Totals:", "Sum"] {
        refused(csv(format!("ip,ms\na,1\n{label},1\n")), &["line 3", "totals"]);
    }
    refused(csv("day,ip,ms\n1,a,1\n,total,1\n"), &["totals"]);
    let part = input("part-00000.csv", "ip,ms\n,\n a,1\ntotal,1\n", Malformed::Error).unwrap();
    assert_eq!(texts(&part, "ip"), ["", " a", "total"]);
}

#[test]
fn quotes_are_read_as_the_file_escapes_them_or_refused_if_that_is_open() {
    let read =
        |cell: &str| csv(format!("ms,ip\n1,{cell}\n")).map(|it| texts(&it, "ip")[0].to_owned());
    for (cell, text) in [
        (r#""say \"hi\", \\o""#, r#"say "hi", \o"#),
        (r#""say ""hi"", \\o""#, r#"say "hi", \\o"#),
        (r#""C:\temp\""#, r"C:\temp\"),
        (r"a\\b", r"a\\b"),
        ("\"two\n\\\"lines\\\"\"", "two\n\"lines\""),
        (r#"" padded ""#, " padded "),
    ] {
        assert_eq!(read(cell).as_deref(), Ok(text));
    }
    refused(read(r#""a\\b,c""#), &["line 2", "escape = \"backslash\""]);

    let folder = folder(&[(
        "log.csv",
        br#"ip
"a\\b,c""#,
    )]);
    for (escape, text) in [(crate::Escape::Backslash, r"a\b,c"), (crate::Escape::Quote, r"a\\b,c")]
    {
        let mut scenario = reading(&[("ip", Reads::Text)]);
        (scenario.input.file, scenario.input.escape) =
            (Some(folder.path().join("log.csv")), escape);
        assert_eq!(texts(&make(&scenario).unwrap().input, "ip"), [text]);
    }
}

#[test]
fn keeping_malformed_rows_never_drops_a_number() {
    let keep = |cells: &str, reads| {
        let folder = folder(&[("log.csv", format!("ms,x\n7,x\n{cells},x\n").as_bytes())]);
        input_at(&folder.path().join("log.csv"), &[("ms", reads)], Malformed::Keep)
    };
    for cell in ["\"1,200.50\"", "\"19,99\"", "$5", "5 €", "(30)", "7%", "19.99 EUR"] {
        refused(keep(cell, Reads::Numbers), &["line 3", "like 1234.5"]);
    }
    refused(keep("19.99", Reads::WholeNumbers), &["float-sum"]);
    refused(keep("0.30000000000000004", Reads::Decimals), &["float-sum"]);
    refused(keep("18446744073709551615", Reads::Numbers), &["64 bits"]);
    refused(keep("9007199254740993,x\n0.5", Reads::Numbers), &["9007199254740993", "rounded"]);
    refused(input("log.csv", "ip,ms\na,\nb,5ms\n", Malformed::Keep), &["no cell of the column"]);
    assert_eq!(keep("N/A,x\n0.25", Reads::Decimals).unwrap().columns["ms"].ints, [700, 0, 25]);
}

#[test]
fn a_stray_quote_never_swallows_rows() {
    let two_strays = "ms,ip\n1,\"a\n2,b\n3,\"c\n4,d\n";
    refused(input("log.csv", two_strays, Malformed::Keep), &["line 2", "double quote"]);
}

#[test]
fn kept_rows_are_flagged_and_blank() {
    let table = input("log.csv", "ip,ms\na,1\nb\nc,x\nd,4\n", Malformed::Keep).unwrap();
    assert_eq!(table.malformed, [false, true, true, false]);
    assert_eq!(texts(&table, "ip"), ["a", "", "", "d"]);
    assert_eq!(table.columns["ms"].ints, [1, 0, 0, 4]);
    refused(input("log.csv", "ip,ms\na,x\n", Malformed::Keep), &["line 2", "no row"]);
}

#[test]
fn a_file_longer_than_every_buffer_loses_nothing() {
    let rows: String = (0..60_000).map(|row| format!("\"visitor\r\n{row}\",{row}\r\n")).collect();
    let table = csv(format!("ip,ms\r\n{rows}")).unwrap();
    assert!(table.columns["ms"].ints.iter().eq(0..60_000));
    refused(csv(format!("ip,ms\r\n{rows}bad\r\n")), &["line 120002"]);
}

#[test]
fn a_table_maps_its_key_to_the_rest_of_the_row() {
    let table = |contents| entries("geo.csv", contents);
    assert_eq!(table("city;IP;zone;\nOslo;a;1;\nRome;b;;\n").unwrap(), ["a=Oslo,1", "b=Rome"]);
    assert_eq!(table("Blocked\nip,why\na,spam\n").unwrap(), ["a=spam"]);
    assert_eq!(table("ip\na\nb\n").unwrap(), ["a=", "b="]);
    refused(table("ip,city\na,Oslo\nb,Rome\na ,Oslo\n"), &["line 4", "`a` is also at", "line 2"]);
    refused(table("ip,city\n,Oslo\n"), &["line 2", "empty"]);
    refused(table("ip,city\na\n"), &["line 2", "1 field"]);
}
