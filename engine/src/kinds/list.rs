//! `list`.

use std::{fmt, marker::PhantomData};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::blob::Blob;
use crate::{Accumulate, Unreadable};

/// Every item, in partition order. `List<str>` takes borrowed text and yields `String`s.
///
/// Items are held encoded, so that sending and merging a delta are plain copies.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct List<T: ?Sized> {
    len: u64,
    encoded: Blob,
    /// Whether an item refused to be serialized.
    incomplete: bool,
    item: PhantomData<fn(&T)>,
}

impl<T: ?Sized> Default for List<T> {
    fn default() -> Self {
        Self { len: 0, encoded: Blob::default(), incomplete: false, item: PhantomData }
    }
}

impl<T: ?Sized> Clone for List<T> {
    fn clone(&self) -> Self {
        Self { encoded: self.encoded.clone(), ..*self }
    }
}

impl<T: ?Sized> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("List").field("len", &self.len).finish_non_exhaustive()
    }
}

impl<T> Accumulate for List<T>
where
    T: ?Sized + Serialize + ToOwned<Owned: DeserializeOwned> + 'static,
{
    type Item = T;
    type Value = Vec<T::Owned>;

    const BOUNDED_ALTERNATIVE: Option<&'static str> = Some("heavy-hitters");

    fn zero(&self) -> Self {
        Self::default()
    }

    #[inline]
    fn add(&mut self, item: &T) {
        self.incomplete |= postcard::to_io(item, &mut self.encoded.0).is_err();
        self.len += 1;
    }

    fn merge(&mut self, other: &Self) {
        self.len = self.len.saturating_add(other.len);
        self.encoded.0.extend_from_slice(&other.encoded.0);
        self.incomplete |= other.incomplete;
    }

    fn value(&self) -> Result<Self::Value, Unreadable> {
        if self.incomplete {
            return Err(Unreadable("an item of the list could not be serialized".into()));
        }
        let mut items = postcard::Deserializer::from_bytes(&self.encoded.0);
        (0..self.len)
            .map(|_| T::Owned::deserialize(&mut items))
            .collect::<Result<_, _>>()
            .map_err(|error| Unreadable(format!("an item of the list is unreadable: {error}")))
    }

    fn footprint(&self) -> u64 {
        // Reading makes an owned item of each, and the driver must have room for that too.
        let owned = self.len.saturating_mul(size_of::<T::Owned>() as u64);
        owned.saturating_add(self.encoded.0.len() as u64)
    }
}
