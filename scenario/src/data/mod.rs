//! The data of a point: its input, and the contents of its broadcast tables.

mod table;

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
pub use table::{Cell, CellType, Column, KindUse, Reads, Table, Texts};

#[derive(Clone, Debug)]
pub struct Data {
    /// Only the columns that the scenario uses.
    pub input: Arc<Table>,
    /// The versions of each table, used in a cycle: one, unless it is reloaded.
    pub tables: BTreeMap<String, Vec<Arc<Contents>>>,
}

/// What a broadcast holds, before any serializer sees it.
#[derive(Clone, Debug, PartialEq)]
pub enum Contents {
    /// Distinct keys, each with its value.
    Map {
        keys: Texts,
        values: Texts,
    },
    /// Distinct keys, each with the fields of a record. Broadcast as a list in key order.
    Records {
        keys: Texts,
        places: Texts,
        latitudes: Vec<f64>,
        longitudes: Vec<f64>,
    },
    Floats(Vec<f64>),
    Bytes(Bytes),
}
