//! The gate, on made-up figures with seeded noise.

mod applications;
mod changes;
mod decisions;
mod paired;
mod store;
mod stored;
mod support;
