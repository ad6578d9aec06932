//! Memoises an expensive function of one `f64`, for quadrature rules that revisit their nodes.

#[derive(Debug)]
pub struct Memo<T>(Vec<(f64, T)>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Memo<T> {
    fn find(&self, key: f64) -> Result<usize, usize> {
        self.0.binary_search_by(|entry| entry.0.total_cmp(&key))
    }

    pub fn get_or_insert_with(&mut self, key: f64, compute: impl FnOnce() -> T) -> &T {
        let index = self.find(key).unwrap_or_else(|index| {
            self.0.insert(index, (key, compute()));
            index
        });
        &self.0[index].1
    }
}
