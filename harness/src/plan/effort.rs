//! How much a plan simulates.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Quick,
    Usual,
    /// However many blocks and executors there are.
    EveryBlock,
}
