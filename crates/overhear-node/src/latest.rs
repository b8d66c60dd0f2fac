//! A cache of one value.

use std::sync::Arc;

use parking_lot::Mutex;

pub(crate) struct Latest<Key, Value>(Mutex<Option<(Key, Arc<Value>)>>);

impl<Key, Value> Default for Latest<Key, Value> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<Key: PartialEq, Value> Latest<Key, Value> {
    /// Blocks. Callers that come while the value is being made wait for it, and do not repeat the work.
    pub fn get<E>(
        &self,
        key: Key,
        make: impl FnOnce() -> Result<Value, E>,
    ) -> Result<Arc<Value>, E> {
        let mut latest = self.0.lock();
        if let Some((_, value)) = latest.as_ref().filter(|(old, _)| *old == key) {
            return Ok(value.clone());
        }
        Ok(latest.insert((key, Arc::new(make()?))).1.clone())
    }
}
