//! A memo of a few results, for work that a batch would otherwise repeat.

/// A least-recently-used cache of `N` entries. They are few, so they are searched one by one.
pub struct Lru<T, const N: usize>(Vec<T>);

impl<T, const N: usize> Default for Lru<T, N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, const N: usize> Lru<T, N> {
    /// Returns the entry that matches, or else makes one in place of the least recently used.
    pub fn find_or_make<E>(
        &mut self,
        is_match: impl Fn(&T) -> bool,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<&T, E> {
        let entry = match self.0.iter().rposition(is_match) {
            Some(idx) => self.0.remove(idx),
            None => {
                // The old entry goes first, so that the new one can have its buffers.
                self.0.drain(..(self.0.len() + 1).saturating_sub(N));
                make()?
            }
        };
        self.0.push(entry);
        Ok(&self.0[self.0.len() - 1])
    }
}
