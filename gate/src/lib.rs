//! Compares castally results and keeps their history.
