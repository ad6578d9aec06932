//! Session storage (`Tab`) and local storage (`Device`).

#[derive(Clone, Copy)]
pub enum StorageArea {
    Tab,
    Device,
}

impl StorageArea {
    fn storage(self) -> Option<web_sys::Storage> {
        match self {
            Self::Tab => super::window().session_storage().ok()?,
            Self::Device => super::window().local_storage().ok()?,
        }
    }

    pub fn get(self, key: &str) -> Option<String> {
        self.storage()?.get_item(key).ok()?
    }

    pub fn take(self, key: &str) -> Option<String> {
        self.get(key)
            .inspect(|_| _ = self.storage().map(|storage| storage.remove_item(key)))
    }

    /// Returns false if storage is full or disabled, in which case the previous value remains.
    pub fn set(self, key: &str, value: &str) -> bool {
        self.storage()
            .is_some_and(|storage| storage.set_item(key, value).is_ok())
    }

    /// Like [`Self::set`], but removes the previous value first, so that a failed write leaves no
    /// stale value.
    pub fn replace(self, key: &str, value: &str) {
        self.take(key);
        self.set(key, value);
    }

    pub fn keys(self) -> Vec<String> {
        let list_keys = |storage: web_sys::Storage| {
            (0..storage.length().unwrap_or(0))
                .filter_map(|index| storage.key(index).ok()?)
                .collect()
        };
        self.storage().map_or(Vec::new(), list_keys)
    }
}
