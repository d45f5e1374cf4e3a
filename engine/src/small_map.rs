//! A sorted map whose first few entries lie in its owner.
//!
//! Thousands of simulated executors do not fit the processor's cache, so each pointer that one of
//! them follows is a wait for memory.

use smallvec::SmallVec;

pub(crate) struct SmallMap<K, V, const INLINE: usize>(SmallVec<[(K, V); INLINE]>);

impl<K, V, const INLINE: usize> Default for SmallMap<K, V, INLINE> {
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<K: Copy + Ord, V, const INLINE: usize> SmallMap<K, V, INLINE> {
    fn position(&self, key: K) -> Result<usize, usize> {
        self.0.binary_search_by_key(&key, |entry| entry.0)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, key: K) -> Option<&V> {
        self.position(key).ok().map(|at| &self.0[at].1)
    }

    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.position(key).ok().map(|at| &mut self.0[at].1)
    }

    pub fn insert(&mut self, key: K, value: V) {
        match self.position(key) {
            Ok(at) => self.0[at].1 = value,
            Err(at) => self.0.insert(at, (key, value)),
        }
    }

    pub fn entry(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        let at = self.position(key).unwrap_or_else(|at| {
            self.0.insert(at, (key, V::default()));
            at
        });
        &mut self.0[at].1
    }

    pub fn remove(&mut self, key: K) -> Option<V> {
        let (_, value) = self.0.remove(self.position(key).ok()?);
        if self.0.is_empty() {
            self.0.shrink_to_fit();
        }
        Some(value)
    }

    /// Removes this key and all later ones.
    pub fn truncate(&mut self, key: K) {
        self.0.truncate(self.0.partition_point(|entry| entry.0 < key));
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, &V)> {
        self.0.iter().map(|(key, value)| (*key, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = K> {
        self.0.iter().map(|entry| entry.0)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.0.iter_mut().map(|(_, value)| value)
    }
}
