//! The gate, on made-up figures with seeded noise.

mod changes;
mod paired;
mod store;
mod stored;
mod support;
