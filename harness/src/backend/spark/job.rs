//! The Java job that interprets a point. `job/Main.java` is where it starts.

macro_rules! sources {
    ($($class:literal)*) => {
        &[$((concat!($class, ".java"), include_str!(concat!("job/", $class, ".java")))),*]
    };
}

pub const MAIN_CLASS: &str = "castally.Main";

pub const SOURCES: &[(&str, &str)] = sources! {
    "Actions" "Attempt" "Batch" "Chain" "Cluster" "Condition" "Contents" "Input" "Json" "KeyCounts"
    "Keys" "Kinds" "Leftovers" "Lineage" "Main" "Packed" "Pieces" "Point" "Position" "Rows"
    "Saboteur" "Sample" "Shuffles" "Source" "SqlJoin" "Stock" "Store" "Summaries" "Tables" "Tally"
    "Trace" "Tracer" "Usage" "Visit" "Wire"
};
