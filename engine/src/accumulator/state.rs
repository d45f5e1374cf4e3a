//! An accumulator's state with its type erased, so that one ledger holds every kind.

use std::any::Any;

use super::{Accumulate, MergeOrder};

pub(crate) trait State: Any + Send {
    fn duplicate(&self) -> Box<dyn State>;
    /// Decodes a state of the same kind.
    fn decode(&self, bytes: &[u8]) -> postcard::Result<Box<dyn State>>;
    fn encode(&self) -> postcard::Result<Vec<u8>>;
    /// Merges a state of the same kind.
    fn absorb(&mut self, later: &dyn State);
    fn bytes(&self) -> u64;
    fn merge_order(&self) -> MergeOrder;
    fn bounded_alternative(&self) -> Option<&'static str>;
}

impl<A: Accumulate> State for A {
    fn duplicate(&self) -> Box<dyn State> {
        Box::new(self.clone())
    }

    fn decode(&self, bytes: &[u8]) -> postcard::Result<Box<dyn State>> {
        Ok(Box::new(postcard::from_bytes::<A>(bytes)?))
    }

    fn encode(&self) -> postcard::Result<Vec<u8>> {
        postcard::to_stdvec(self)
    }

    fn absorb(&mut self, later: &dyn State) {
        self.merge((later as &dyn Any).downcast_ref().expect("an accumulator has one kind"));
    }

    fn bytes(&self) -> u64 {
        self.footprint()
    }

    fn merge_order(&self) -> MergeOrder {
        A::MERGE_ORDER
    }

    fn bounded_alternative(&self) -> Option<&'static str> {
        A::BOUNDED_ALTERNATIVE
    }
}
