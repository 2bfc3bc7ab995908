//! What a format learns at the top of a file, such as a CSV header, kept for the splits that start further down.
//!
//! Only the format knows the type. The splits of one process share the value, and a container gets it as JSON.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::{RawValue, to_raw_value};

trait Erased: Any + Debug + Send + Sync {
    fn to_json(&self) -> serde_json::Result<Box<RawValue>>;
}

impl<T: Any + Debug + Send + Sync + Serialize> Erased for T {
    fn to_json(&self) -> serde_json::Result<Box<RawValue>> {
        to_raw_value(self)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct FileMetadata(Arc<dyn Erased>);

impl FileMetadata {
    pub fn new<T: Any + Debug + Send + Sync + Serialize>(value: Arc<T>) -> Self {
        Self(value)
    }

    /// The value, as the type that it was made from.
    pub fn get<T: Any + Send + Sync + DeserializeOwned>(&self) -> Result<Arc<T>> {
        let value: Arc<dyn Any + Send + Sync> = self.0.clone();
        value.downcast().or_else(|other| {
            let json = other.downcast_ref::<Box<RawValue>>().context("another format inspected the file")?;
            Ok(Arc::new(serde_json::from_str(json.get())?))
        })
    }
}

impl Serialize for FileMetadata {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Erased::to_json(&*self.0).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for FileMetadata {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::new(Arc::new(Box::<RawValue>::deserialize(deserializer)?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_value_comes_back_here_and_in_another_process() {
        let header = Arc::new(vec!["city".to_owned()]);
        let metadata = FileMetadata::new(header.clone());
        assert!(Arc::ptr_eq(&metadata.get().unwrap(), &header));
        assert!(metadata.get::<u64>().is_err());

        let json = serde_json::to_string(&metadata).unwrap();
        assert_eq!(json, r#"["city"]"#);
        let received: FileMetadata = serde_json::from_str(&json).unwrap();
        assert_eq!(received.get::<Vec<String>>().unwrap(), header);
        assert_eq!(serde_json::to_string(&received).unwrap(), json);
    }
}
