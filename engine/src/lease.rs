//! Shared ownership of something that the cluster holds, which ends exactly once.

use super::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

/// What a lease frees.
pub trait Release {
    fn release(&self);
}

/// Releases when [`end`](Self::end) is called or the last clone drops, whichever is first.
pub struct Lease<R: Release>(Arc<Term<R>>);

struct Term<R: Release> {
    resource: R,
    ended: AtomicBool,
}

impl<R: Release> Lease<R> {
    pub fn new(resource: R) -> Self {
        Self(Arc::new(Term { resource, ended: AtomicBool::new(false) }))
    }

    pub fn resource(&self) -> &R {
        &self.0.resource
    }

    pub fn end(&self) {
        self.0.end();
    }
}

impl<R: Release> Clone for Lease<R> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<R: Release> Term<R> {
    fn end(&self) {
        if !self.ended.swap(true, Ordering::AcqRel) {
            self.resource.release();
        }
    }
}

impl<R: Release> Drop for Term<R> {
    fn drop(&mut self) {
        self.end();
    }
}
