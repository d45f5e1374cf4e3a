//! Seeded data: an access log, and tables that know some of its addresses.
//!
//! `fake` is slow for each value, so it fills small pools, and rows combine their items. Each
//! column draws from a random sequence of its own, and no draw uses a function whose rounding
//! varies between platforms.

mod log;
mod tables;

use castally_engine::Random;
use rand_chacha::{ChaCha8Rng, rand_core::SeedableRng};

pub(super) use log::log;
pub use log::{LOG_COLUMNS, LogColumn};
pub(super) use tables::{Amount, VERSIONS, contents};

use super::Texts;

/// What a random sequence is for. The order is part of the generated data.
#[derive(Clone, Copy)]
enum Purpose {
    Addresses,
    Visitors,
    Malformed,
    Names,
    Sessions,
    Methods,
    Words,
    Paths,
    Statuses,
    Sizes,
    Times,
    Amounts,
    Places,
    Entries,
    Noise,
}

impl Purpose {
    fn random(self, seed: u64, key: &[u32]) -> Random {
        // Faults draw from the same seed, with small purposes.
        Random::keyed(seed, 0xda7a_0000 + self as u64, key)
    }

    fn pool(self, seed: u64, size: usize, draw: impl Fn(&mut ChaCha8Rng) -> String) -> Texts {
        let mut rng = ChaCha8Rng::seed_from_u64(self.random(seed, &[]).bits());
        (0..size).map(|_| draw(&mut rng)).collect()
    }
}

/// A different IP address for each visitor, which the log and the tables agree on.
#[derive(Clone, Copy)]
struct Addresses(u32);

impl Addresses {
    fn new(seed: u64) -> Self {
        Self(Purpose::Addresses.random(seed, &[]).bits() as u32)
    }

    fn append(self, visitor: u32, text: &mut String) {
        // Each step can be undone, so no two visitors share an address.
        let mixed = visitor.wrapping_add(self.0).wrapping_mul(0x9e37_79b1);
        let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x85eb_ca6b);
        for (index, octet) in (mixed ^ (mixed >> 13)).to_be_bytes().into_iter().enumerate() {
            if index > 0 {
                text.push('.');
            }
            for unit in [100, 10, 1] {
                if octet >= unit || unit == 1 {
                    text.push(char::from(b'0' + octet / unit % 10));
                }
            }
        }
    }
}
