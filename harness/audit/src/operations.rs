//! What Spark's methods and operators do with users' code. One that is not listed is taken to run
//! such code, and to read as much of its input as it likes.

use castally_trace::judge::logged::Reach;

/// For a method that makes an RDD: whether it runs users' code, and how much of its input it reads.
#[rustfmt::skip]
pub(crate) fn transformation(method: &str) -> (bool, Reach) {
    match method {
        "binaryFiles" | "binaryRecords" | "cartesian" | "checkpoint" | "coalesce" | "cogroup"
        | "countByKey" | "countByValue" | "distinct" | "emptyRDD" | "fullOuterJoin" | "glom"
        | "groupByKey" | "groupWith" | "hadoopFile" | "hadoopRDD" | "intersection" | "join"
        | "keys" | "leftOuterJoin" | "makeRDD" | "mean" | "newAPIHadoopFile" | "newAPIHadoopRDD"
        | "objectFile" | "parallelize" | "partitionBy" | "randomSplit" | "range" | "repartition"
        | "repartitionAndSortWithinPartitions" | "rightOuterJoin" | "sample" | "saveAsObjectFile"
        | "saveAsSequenceFile" | "saveAsTextFile" | "sequenceFile" | "sortByKey" | "stats"
        | "subtract" | "subtractByKey" | "takeOrdered" | "takeSample" | "textFile" | "top"
        | "union" | "values" | "wholeTextFiles" | "zip" | "zipWithIndex" | "zipWithUniqueId"
            => (false, Reach::Whole),
        "aggregateByKey" | "collect" | "combineByKey" | "combineByKeyWithClassTag" | "filter"
        | "flatMap" | "flatMapValues" | "foldByKey" | "groupBy" | "keyBy" | "map" | "mapValues"
        | "reduceByKey" | "sortBy" | "treeAggregate" | "treeReduce"
            => (true, Reach::Whole),
        _ => (true, Reach::Unknown),
    }
}

/// The same for an action on an RDD.
#[rustfmt::skip]
pub(crate) fn action(method: &str) -> (bool, Reach) {
    match method {
        "collect" | "collectAsMap" | "count" | "countByKey" | "countByValue" | "max" | "mean"
        | "min" | "saveAsHadoopFile" | "saveAsNewAPIHadoopFile" | "saveAsObjectFile"
        | "saveAsSequenceFile" | "saveAsTextFile" | "sortBy" | "sortByKey" | "stats" | "sum"
        | "takeOrdered" | "takeSample" | "top" | "zipWithIndex"
            => (false, Reach::Whole),
        "first" | "isEmpty" | "take" => (false, Reach::Early),
        "aggregate" | "fold" | "foreach" | "reduce" | "treeAggregate" | "treeReduce"
            => (true, Reach::Whole),
        _ => (true, Reach::Unknown),
    }
}

/// Whether Spark SQL made the RDD.
pub(crate) fn is_operator(operation: &str) -> bool {
    operation.starts_with(char::is_uppercase) || operation.ends_with("Internal")
}

/// Whether the RDDs of a SQL operator only move rows, whatever functions its query has.
#[rustfmt::skip]
pub(crate) fn only_moves_rows(operator: &str) -> bool {
    operator.ends_with("Internal") || matches!(
        operator,
        "AQEShuffleRead" | "Coalesce" | "CollectLimit" | "CustomShuffleReader"
        | "DeserializeToObject" | "Exchange" | "InMemoryTableScan" | "Scan" | "Union" | "WriteFiles"
    )
}

/// Whether a name that a plan calls is one of Spark's commoner functions. Any other may be a UDF,
/// since a plan shows both alike.
#[rustfmt::skip]
pub(crate) fn is_built_in(name: &str) -> bool {
    let name = ["partial_", "merge_", "finalmerge_"].iter().fold(name, |name, it| name.trim_start_matches(it));
    matches!(
        name,
        "abs" | "array" | "assertnotnull" | "avg" | "bloom_filter_agg" | "cast" | "coalesce"
        | "collect_list" | "collect_set" | "concat" | "concat_ws" | "Contains" | "count"
        | "currentrow$" | "date_format" | "datediff" | "decimal" | "DecimalType" | "dense_rank"
        | "dynamicpruningexpression" | "empty2null" | "EndsWith" | "explode" | "first"
        | "from_json" | "hash" | "HashedRelationBroadcastMode" | "hashpartitioning" | "isnan"
        | "isnotnull" | "isnull" | "knownfloatingpointnormalized" | "knownnotnull" | "lag" | "last"
        | "lead" | "length" | "List" | "lower" | "max" | "might_contain" | "min" | "month"
        | "named_struct" | "normalizenanandzero" | "pmod" | "rangepartitioning" | "rank"
        | "regexp_extract" | "regexp_replace" | "round" | "RoundRobinPartitioning" | "row_number"
        | "shiftleft" | "size" | "Some" | "specifiedwindowframe" | "split" | "StartsWith" | "struct"
        | "substring" | "sum" | "to_date" | "toprettystring" | "trim" | "unboundedfollowing$"
        | "unboundedpreceding$" | "upper" | "windowspecdefinition" | "xxhash64" | "year"
    )
}
