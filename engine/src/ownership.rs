//! Who keeps broadcasts, accumulators, steps and jobs alive.
//!
//! A step owns every handle in its parameters. It finds them by serializing the parameters, so
//! a handle cannot reach a task without being owned.

use std::{cell::RefCell, sync::Arc};

use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    Error,
    driver::Resource,
    lease::{Lease, Release},
    runtime::Runtime,
};

pub(crate) struct Owned {
    pub runtime: Arc<dyn Runtime>,
    pub resource: Resource,
}

impl Owned {
    pub fn lease(runtime: &Arc<dyn Runtime>, resource: Resource) -> Lease<Self> {
        Lease::new(Self { runtime: Arc::clone(runtime), resource })
    }

    fn belongs_to(&self, runtime: &Arc<dyn Runtime>) -> Result<(), Error> {
        Arc::ptr_eq(&self.runtime, runtime).then_some(()).ok_or(Error::ForeignHandle)
    }
}

impl Release for Owned {
    fn release(&self) {
        self.runtime.with(|driver| driver.release(self.resource));
    }
}

/// The lease inside a handle. A task's copy of the handle has none.
#[derive(Clone)]
pub(crate) struct Held(pub Option<Lease<Owned>>);

impl Held {
    pub fn lease_in(&self, runtime: &Arc<dyn Runtime>) -> Result<&Lease<Owned>, Error> {
        let lease = self.0.as_ref().ok_or(Error::ForeignHandle)?;
        lease.resource().belongs_to(runtime).map(|()| lease)
    }
}

thread_local! {
    static CAPTURED: RefCell<Option<Vec<Lease<Owned>>>> = const { RefCell::new(None) };
}

impl Serialize for Held {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        CAPTURED.with_borrow_mut(|captured| {
            if let Some(captured) = captured {
                captured.extend(self.0.clone());
            }
        });
        serializer.serialize_unit()
    }
}

impl<'de> Deserialize<'de> for Held {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <()>::deserialize(deserializer).map(|()| Self(None))
    }
}

/// Encodes a function's parameters, and returns the leases of the handles among them.
pub(crate) fn capture(
    params: &impl Serialize,
    runtime: &Arc<dyn Runtime>,
) -> Result<(Bytes, Vec<Lease<Owned>>), Error> {
    CAPTURED.set(Some(Vec::new()));
    let encoded = crate::error::contain_panic(|| postcard::to_stdvec(params));
    let leases = CAPTURED.take().unwrap_or_default();
    leases.iter().try_for_each(|lease| lease.resource().belongs_to(runtime))?;
    Ok((encoded.map_err(Error::Codec)?.map_err(Error::codec)?.into(), leases))
}
