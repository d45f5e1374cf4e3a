//! Finds the users' functions in a plan.

use std::rc::Rc;

use castally_trace::judge::logged::{Function, Query, Reach};
use foldhash::HashSet;

use super::plan::{Operator, Plan, hash};
use crate::operations;

/// Operators that call a Scala or Java function on objects, and make a new column of its results.
const TYPED: [&str; 6] = [
    "AppendColumns",
    "AppendColumnsWithObject",
    "CoGroup",
    "MapElements",
    "MapGroups",
    "MapPartitions",
];
/// Operators whose text names no function of a user's, whatever it looks like.
const WITHOUT_CALLS: [&str; 11] = [
    "DeserializeToObject",
    "Execute",
    "InMemoryTableScan",
    "LocalTableScan",
    "Range",
    "ReusedExchange",
    "Sample",
    "Scan",
    "SerializeFromObject",
    "Subquery",
    "WriteFiles",
];
/// Operators that hand the rows to a data source's own code.
const SINKS: [&str; 5] = [
    "AppendData",
    "OverwriteByExpression",
    "OverwritePartitionsDynamic",
    "ReplaceData",
    "WriteToDataSourceV2",
];

/// What the steps of one SQL query can run.
pub(crate) struct Functions {
    /// The call that ran the query.
    pub description: String,
    pub all: Rc<Query>,
    /// Those inside its cached tables, and the others. Absent if one such table reads another.
    pub around_cache: Option<[Rc<Query>; 2]>,
    /// How much of their input its steps read.
    pub reach: Reach,
    /// It reads an RDD, and the plan does not show how that was made.
    pub reads_unknown_rdd: bool,
}

/// What a plan shows, before it is known which batch of a stream it runs for.
pub(super) struct Calls {
    execution: u64,
    calls: Vec<Call>,
    nests_caches: bool,
    reach: Reach,
    reads_unknown_rdd: bool,
    /// If it runs for a batch, all the rows that it reads are that batch's.
    reads_only_its_batch: bool,
}

struct Call {
    function: Function,
    is_in_cache: bool,
    /// Its operator may evaluate it several times for a row, as a sort does its keys.
    may_repeat: bool,
}

impl Calls {
    /// Spark Connect makes a new copy of each function for each query, so `is_remote` functions
    /// are told apart only by their classes.
    pub fn new(execution: u64, plan: &Plan, is_nested: bool, is_remote: bool) -> Self {
        let has = |word: &str| plan.operators.iter().any(|it| it.kind().contains(word));
        let is_rdd = |it: &Operator| it.name == "Scan" || it.name.starts_with("Scan ExistingRDD");
        let mut found = Self {
            execution,
            calls: Vec::new(),
            nests_caches: false,
            reach: if has("Join") || has("Cartesian") { Reach::Unknown } else { Reach::Whole },
            reads_unknown_rdd: (0..plan.operators.len())
                .any(|index| is_rdd(&plan.operators[index]) && plan.is_leaf(index)),
            reads_only_its_batch: !(has("Join")
                || has("Union")
                || has("CoGroup")
                || has("Subquery"))
                && (!is_nested || plan.operators.iter().any(is_rdd)),
        };
        if has("Limit") || has("Tail") || has("TakeOrdered") {
            found.reach = Reach::Early;
        }
        let has_tail = has("Tail");
        let (mut index, mut cache_end, mut iterator_end) = (0, 0, 0);
        let mut caches = HashSet::default();
        while let Some(operator) = plan.operators.get(index) {
            let is_cache = operator.kind() == "InMemoryTableScan";
            // Its children ran once, for the first operator that has them.
            if operator.kind().starts_with("Reused")
                || (is_cache && !caches.insert(identity(&plan.subtree(index)[1..])))
            {
                index = operator.end;
                continue;
            }
            if is_cache {
                found.nests_caches |= index < cache_end;
                cache_end = cache_end.max(operator.end);
            }
            let (names, is_step) = calls_of(operator, is_remote);
            if index < iterator_end && (!names.is_empty() || is_rdd(operator)) {
                found.reach = found.reach.max(Reach::Unknown);
            }
            if matches!(operator.kind(), "MapPartitions" | "MapGroups" | "CoGroup") {
                iterator_end = iterator_end.max(operator.end);
            }
            let is_sink = SINKS.contains(&operator.kind());
            let is_plain = is_sink
                || is_step
                || matches!(operator.kind(), "Filter" | "Project" | "BatchScan" | "MicroBatchScan");
            // Two queries that stop early read the same rows, unless one starts from the end.
            let step =
                (is_step && !has_tail && !names.is_empty()).then(|| identity(plan.subtree(index)));
            found.calls.extend(names.into_iter().map(|name| Call {
                function: Function {
                    likeness: hash((name, is_sink.then_some(execution))),
                    identity: step,
                    is_of_one_batch: is_sink,
                },
                is_in_cache: index < cache_end,
                may_repeat: !is_plain,
            }));
            index += 1;
        }
        found
    }

    /// `batch` stands for the batch of a stream that the query runs for.
    pub fn functions(&self, description: String, batch: Option<u64>) -> Functions {
        let query = |is_wanted: &dyn Fn(&Call) -> bool| {
            let calls = || self.calls.iter().filter(|call| is_wanted(call));
            let own_batch = batch.filter(|_| self.reads_only_its_batch);
            let mut functions = Vec::from_iter(calls().map(|Call { function, .. }| Function {
                likeness: hash((function.likeness, own_batch)),
                identity: function.identity.map(|identity| hash((identity, batch))),
                is_of_one_batch: function.is_of_one_batch || own_batch.is_some(),
            }));
            functions.sort_unstable();
            let is_twice = |call: &Call| {
                let alike =
                    self.calls.iter().filter(|it| it.function.likeness == call.function.likeness);
                call.may_repeat || alike.take(2).count() == 2
            };
            let may_call_twice = calls().any(is_twice);
            Rc::new(Query { execution: self.execution, functions: Some(functions), may_call_twice })
        };
        let around_cache = || [query(&|call| call.is_in_cache), query(&|call| !call.is_in_cache)];
        Functions {
            description,
            all: query(&|_| true),
            around_cache: (!self.nests_caches).then(around_cache),
            reach: self.reach,
            reads_unknown_rdd: self.reads_unknown_rdd,
        }
    }
}

/// The texts hold the ids of columns, which are new in each Dataset.
fn identity(operators: &[Operator]) -> u64 {
    let own = operators.iter().filter(|it| !it.is_wrapper());
    own.fold(0, |all, it| hash((all, it.stable_text(), &it.location)))
}

/// The names of what an operator may call, and whether it gives the results a column of their own.
fn calls_of<'a>(operator: &'a Operator, is_remote: bool) -> (Vec<&'a str>, bool) {
    let kind = operator.kind();
    let text = operator.text.strip_prefix(kind).unwrap_or(&operator.text);
    let object =
        |text: &'a str| if is_remote { text.split('@').next().unwrap_or(text) } else { text };
    if operator.is_wrapper() || WITHOUT_CALLS.contains(&kind) {
        (Vec::new(), false)
    } else if SINKS.contains(&kind) || kind.ends_with("BatchScan") {
        (vec![&operator.name], false)
    } else if TYPED.contains(&kind) || kind.contains("WithState") {
        (vec![object(text.split(',').next().unwrap_or_default().trim())], true)
    } else {
        let words = text.split_inclusive([' ', '(', ')', '[', ']', ',', '=']);
        let mut names = Vec::from_iter(words.filter_map(|word| {
            // A typed filter shows as `Class$$Lambda@1a2b.apply`.
            let method = word.trim_end_matches([' ', '(', ')', ']', ',']);
            let typed = method.strip_suffix(".apply").or(method.strip_suffix(".call"));
            let called = word.strip_suffix('(').filter(|name| name.contains(char::is_alphabetic));
            typed.map(object).or(called.filter(|name| !operations::is_built_in(name)))
        }));
        // What was cut off may call anything, any number of times.
        if text.contains(" more field") {
            names.extend(["UDF", "UDF"]);
        }
        (names, kind == "Project")
    }
}
