//! Keys, numbers, conditions, found columns and branches.

use serde_json::{Value, json};

use super::{observed, passing_points};
use crate::support::Sandbox;

const FILES: [(&str, &str); 6] = [
    (
        "sales.csv",
        "id,shop,item,qty,most,price,note\n\
         9007199254740993,a,x,1,2,0.10,\"say \\\"hi\\\"\"\n\
         9007199254740992,a,y,10,9,0.20,plain\n\
         9007199254740994,b,x,,3,19.99,\"a\\\\b,c\"\n\
         7,b|x,z,4,4,N/A,plain\n\
         8,c,x,5,1,5,\n",
    ),
    ("shops.jsonl", "{\"name\":\"a\",\"town\":\"Oslo\"}\n{\"name\":\"b\"}\n"),
    ("moved.jsonl", "{\"name\":\"c\",\"town\":\"Lima\"}\n{\"name\":\"a\",\"town\":\"Rome\"}\n"),
    ("costs.csv", "shop,sku,cost\na,x,0.5\na,y,2\nb,x,1.25\nb,x|z,100\n"),
    ("spaced.jsonl", "{\"k\":\"p \"}\n{\"k\":\"p\"}\n{\"k\":\" q\"}\n{\"k\":\"q\"}\n"),
    ("spaced.csv", "k,v\n\"p \",1\n q,2\n"),
];

const SALES: &str =
    "[input]\nfile = 'sales.csv'\nkey = 'shop'\npartitions = 2\nmalformed = 'keep'\n";

const TABLES: &str = "
    [broadcasts.shops]
    file = 'shops.jsonl'
    key = 'name'
    [broadcasts.costs]
    file = 'costs.csv'
    key = ['shop', 'sku']
    lookup_by = ['shop', 'item']";

const FOUND: &str = r#"
    job.steps = ['lookup:shops', 'add:shops', 'lookup:costs', 'add']
    accumulator = [
        { name = 'shops', when = 'hit' },
        { name = 'costs', when = 'hit' },
        { name = 'cost', kind = 'sum', of = 'costs.cost' },
        { name = 'dearest', kind = 'max', of = 'costs.cost' },
        { name = 'qty', kind = 'sum-by-key', of = 'qty', by = 'shops.town' },
        { name = 'elsewhere', when = "shops.town != 'Oslo'" },
        { name = 'gains', when = 'price > costs.cost' },
    ]"#;

/// Each scenario with its name and its values.
fn cases() -> Vec<(&'static str, String, Value)> {
    let found = json!({
        "shops": 3, "costs": 3, "cost": 3.75, "dearest": 2.0, "qty": { "Oslo": 11 }, "elsewhere": 1, "gains": 1,
    });
    let joined = |sweep: &str| format!("{FOUND}\n{SALES}{TABLES}\n{sweep}");
    let numbers = r#"
        accumulator = [
            { name = 'one_id', when = 'id == 9007199254740993' },
            { name = 'above', when = 'id > 9.007199254740992e15' },
            { name = 'ids', kind = 'histogram', of = 'id', bounds = [9007199254740992] },
            { name = 'revenue', kind = 'sum', of = 'price' },
            { name = 'by_shop', kind = 'sum-by-key', of = 'price' },
            { name = 'bad', when = 'malformed' },
            { name = 'notes', kind = 'set', of = 'note' },
        ]"#;
    let conditions = r#"
        accumulator = [
            { name = 'columns', when = 'qty > most' },
            { name = 'equal', when = 'qty == most or item == z' },
            { name = 'negated', when = 'not qty > 4' },
            { name = 'precedence', when = "shop == a or shop == c and qty > 1" },
            { name = 'brackets', when = "(shop == a or shop == c) and qty > 1" },
            { name = 'listed', when = "qty in (1, 5) or item not in ('x', 'y')" },
            { name = 'pattern', when = 'note ~ ^(say|pl) and not (item ~ y)' },
        ]"#;
    let counts = "
        job.steps = ['shuffle', 'add']
        accumulator = [
            { name = 'sizes', kind = 'count-by-key', of = 'count' },
            { name = 'rows', kind = 'sum-by-key', of = 'count', by = 'item' },
            { name = 'keys', kind = 'set' },
        ]
        input = { file = 'sales.csv', key = ['item', 'note'], partitions = 2 }";
    let branches = "
        job.steps = ['add:all', 'cache']
        job.branch = [
            { steps = ['filter:item == x', 'shuffle', 'add:shops'], actions = ['top:1', 'foreach'] },
            { steps = ['cache', 'filter:qty > 4', 'add:large'], actions = ['collect'] },
            { actions = ['take:1'] },
        ]
        accumulator = [{ name = 'all' }, { name = 'shops' }, { name = 'large' }, { name = 'each' }]
        expect.accumulator.shops = 'spark-rules'";
    let reloads = "
        stream.windows = 5
        broadcast = { file = 'shops.jsonl', key = 'name', reload_every = 1, reload_files = ['shops.jsonl', 'shops.jsonl', 'moved.jsonl', 'moved.jsonl'] }
        accumulator = [{ name = 'towns', kind = 'set', of = 'broadcast.town' }]";
    let spaces = "
        input = { file = 'spaced.jsonl', key = 'k', partitions = 2 }
        broadcast.file = 'spaced.csv'
        accumulator = [{ name = 'hits', kind = 'set', when = 'hit' }]";
    let ids = json!([{ "up_to": 9007199254740992.0, "count": 2 }, { "up_to": null, "count": 2 }]);
    vec![
        (
            "numbers",
            format!("{numbers}\n{SALES}"),
            json!({
                "one_id": 1, "above": 2, "ids": ids, "revenue": 25.29, "bad": 1,
                "by_shop": { "a": 0.3, "b": 19.99, "c": 5 }, "notes": ["a\\b,c", "plain", "say \"hi\""],
            }),
        ),
        (
            "conditions",
            format!("{conditions}\n{SALES}"),
            json!({ "columns": 2, "equal": 1, "negated": 2, "precedence": 3, "brackets": 2, "listed": 3, "pattern": 2 }),
        ),
        (
            "found",
            joined("[sweep]\n'job.lookup' = ['broadcast', 'shuffle-join', 'reread']"),
            found.clone(),
        ),
        (
            "found-in-shards",
            joined("shards = 3\n[sweep]\n'broadcast.serializer' = ['bincode', 'rkyv']"),
            found.clone(),
        ),
        ("found-in-sql", joined("[spark]\napi = 'sql'"), found),
        (
            "counts",
            counts.into(),
            json!({
                "sizes": { "1": 5 }, "rows": { "x": 3, "y": 1, "z": 1 },
                "keys": ["x|", "x|a\\\\b,c", "x|say \"hi\"", "y|plain", "z|plain"],
            }),
        ),
        ("branches", format!("{branches}\n{SALES}"), json!({ "all": 5, "large": 2, "each": 3 })),
        ("reloads", format!("{reloads}\n{SALES}"), json!({ "towns": ["Lima"] })),
        ("spaces", spaces.into(), json!({ "hits": [" q", "p "] })),
    ]
}

fn hold_on(backend: &str) {
    let (sandbox, cases) = (Sandbox::new(), cases());
    for (name, contents) in FILES {
        sandbox.write(name, contents);
    }
    for (name, scenario, _) in &cases {
        sandbox.write(&format!("{name}.toml"), scenario);
    }
    let points = passing_points(&sandbox, backend, &["."]);
    for (name, _, values) in cases {
        let own = Vec::from_iter(points.iter().filter(|point| point["scenario"] == name));
        assert!(!own.is_empty(), "{name} did not run");
        for point in own {
            let observed = observed(point);
            for (accumulator, value) in values.as_object().unwrap() {
                assert_eq!(
                    &observed[accumulator], value,
                    "{accumulator} in {name} {}",
                    point["labels"]
                );
            }
        }
    }
}

#[test]
fn the_values_are_right_in_simulation() {
    hold_on("sim");
}

#[test]
fn the_values_are_right_on_real_processes() {
    hold_on("local");
}

#[test]
#[ignore = "needs Spark"]
fn the_values_are_right_on_spark() {
    let _alone = crate::spark::alone();
    hold_on("spark");
}
