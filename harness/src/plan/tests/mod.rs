//! Plans from made-up calibrations, whose right answers can be worked out by hand.

mod engine;
mod made_up;
mod spark;
