//! The functions and broadcast types that executors can find by name.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    Error,
    broadcast::{Blank, Blob, Decode, Decoder, Shared},
    lineage::{Filter, Map, MapBatch, MapPartition, Reduce, Source},
    task::Operator,
};

pub(crate) type DecodeFn = fn(&mut Decoder) -> Result<Shared, Error>;

/// Everything that a job may name. Driver and executors must build the same one.
#[derive(Clone)]
pub struct Registry {
    operators: BTreeMap<&'static str, Operator>,
    values: BTreeMap<&'static str, DecodeFn>,
    pub(crate) resident: Option<Shared>,
}

/// Driver and executors are one program, so a type has the same name in both.
pub(crate) fn name_of<T>() -> &'static str {
    std::any::type_name::<T>()
}

impl Default for Registry {
    fn default() -> Self {
        Self { operators: BTreeMap::new(), values: BTreeMap::new(), resident: None }
            .value::<Blob>()
            .value::<Blank>()
    }
}

impl Registry {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn source<F: Source>(self) -> Self {
        self.with::<F>(Operator::source::<F>())
    }

    pub fn map<F: Map>(self) -> Self {
        self.with::<F>(Operator::map::<F>())
    }

    pub fn filter<F: Filter>(self) -> Self {
        self.with::<F>(Operator::filter::<F>())
    }

    pub fn map_batch<F: MapBatch>(self) -> Self {
        self.with::<F>(Operator::map_batch::<F>())
    }

    pub fn map_partition<F: MapPartition>(self) -> Self {
        self.with::<F>(Operator::map_partition::<F>())
    }

    pub fn reduce<F: Reduce>(self) -> Self {
        self.with::<F>(Operator::reduce::<F>())
    }

    /// Registers a type that tasks read from broadcasts.
    pub fn value<T: Decode>(mut self) -> Self {
        self.values.insert(name_of::<T>(), |decoder| Ok(Arc::new(T::decode(decoder)?)));
        self
    }

    /// Keeps something on the executor for every task to use, such as its local copy of the input.
    pub fn resident(self, resident: Arc<impl Send + Sync + 'static>) -> Self {
        Self { resident: Some(resident), ..self }
    }

    fn with<F>(mut self, operator: Operator) -> Self {
        self.operators.insert(name_of::<F>(), operator);
        self
    }

    pub(crate) fn operator(&self, name: &str) -> Result<&Operator, Error> {
        self.operators.get(name).ok_or_else(|| Error::Unregistered(name.into()))
    }

    pub(crate) fn decoder(&self, name: &str) -> Result<DecodeFn, Error> {
        self.values.get(name).copied().ok_or_else(|| Error::Unregistered(name.into()))
    }
}
