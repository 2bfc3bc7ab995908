//! Which reducer a key goes to: the same one as in Hadoop.

use anyhow::Result;

use super::class;
use super::key_fields::KeyFields;
use super::keys::{PARTITION_FIELDS, PARTITIONER, PARTITIONER_OPTIONS};
use crate::api::Config;
use crate::api::writable::hash_bytes;

pub(super) enum KeyPartitioner {
    /// `HashPartitioner`, with the hash of Hadoop's `Text`.
    Text,
    /// `KeyFieldBasedPartitioner` with no options, which takes the hash of Java's `String`.
    String,
    Fields(Box<KeyFields>),
}

impl KeyPartitioner {
    pub fn new(config: &Config) -> Result<Self> {
        let known = [("HashPartitioner", false), ("KeyFieldBasedPartitioner", true)];
        if !class::choose("-partitioner", &config.read::<String>(&PARTITIONER)?, &known)? {
            return Ok(Self::Text);
        }
        let options = match config.get::<i32>(PARTITION_FIELDS.name)? {
            Some(fields) => (fields > 0).then(|| format!("-k1,{fields}")),
            None => config.get::<String>(PARTITIONER_OPTIONS.name)?.filter(|options| !options.is_empty()),
        };
        Ok(match options {
            Some(options) => {
                Self::Fields(KeyFields::parse(PARTITIONER_OPTIONS.name, &options, config)?.into())
            }
            None => Self::String,
        })
    }

    #[inline]
    pub fn partition(&self, key: &[u8], partitions: usize) -> usize {
        if partitions == 1 { 0 } else { (self.hash(key) & i32::MAX) as usize % partitions }
    }

    /// The key-field partitioner sees the key as a Java `String`, in which bytes that are not UTF-8 are replaced.
    fn hash(&self, key: &[u8]) -> i32 {
        match self {
            Self::Text => hash_bytes(1, key),
            Self::String => String::from_utf8_lossy(key)
                .encode_utf16()
                .fold(0, |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(unit.into())),
            Self::Fields(fields) => {
                let key = String::from_utf8_lossy(key);
                fields
                    .ranges
                    .iter()
                    .filter_map(|range| fields.select(key.as_bytes(), range))
                    .fold(0, hash_bytes)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::keys::KEY_FIELD_SEPARATOR;
    use super::*;

    fn config(options: &str, separator: &str) -> Config {
        let mut config = Config::new();
        config.set(PARTITIONER.name, "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner");
        config.set(PARTITIONER_OPTIONS.name, options);
        config.set(KEY_FIELD_SEPARATOR.name, separator);
        config
    }

    #[test]
    fn keys_land_where_hadoop_put_them() {
        for (options, separator, key, partition) in [
            ("", "\t", "hello", 0),
            ("", "\t", "é", 2),
            ("", "\t", "😀", 2),
            ("-k1,1", "\t", "hello\tx", 0),
            ("-k1,1", "\t", "é\tx", 5),
            ("-k1,1", "\t", "\tx", 0),
            ("-k1,1", "\t", "", 0),
            ("-k1,2", "\t", "a\tb\tc", 4),
            ("-k 1,2", "\t", "a", 6),
            ("-k1,2", ".", "11.12.1.2", 2),
            ("-k1,2", ".", "11.14.2.3", 4),
            ("-k1,1 -k2,2nr", "\t", "a\tb\tc", 4),
            ("-k2,2", "\t", "a", 0),
            ("-k2", "\t", "a\tb\tc", 0),
            ("-k1.2,1.3", "\t", "hello\tx", 5),
            ("-k1.2,1.3", "\t", "éa\tx", 6),
            ("-k1.1,1.4", "\t", "ab\tcd", 1),
            ("-k2,2", "::", "a::b::c", 2),
        ] {
            let partitioner = KeyPartitioner::new(&config(options, separator)).unwrap();
            assert_eq!(partitioner.partition(key.as_bytes(), 7), partition, "{options} {key}");
        }
    }

    #[test]
    fn a_number_of_fields_beats_the_options() {
        let mut config = config("-k3,3", "\t");
        config.set(PARTITION_FIELDS.name, 2);
        assert_eq!(KeyPartitioner::new(&config).unwrap().hash(b"a\tb\tc"), 93594);
    }

    #[test]
    fn a_malformed_range_is_refused() {
        for options in ["-k1,1f", "-kx", "-k1,", "-k1.", "-k1,2,3", "-kn1"] {
            assert!(KeyPartitioner::new(&config(options, "\t")).is_err(), "{options}");
        }
    }
}
