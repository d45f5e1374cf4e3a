//! The format described from its keys: as a JSON Schema for editors, and as a page for people.

mod reference;
mod schema;

pub use reference::reference;
pub use schema::schema;
