//! Parameters and format constants, compiled in from the JSON files that the client uses.

use std::collections::HashMap;
use std::sync::LazyLock;

use blindkv_ring::{Kernel, Ring};
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Scheme {
    Bfv,
    Bgv,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preset {
    pub scheme: Scheme,
    pub degree: usize,
    pub plain_modulus: u64,
    pub primes: Vec<u64>,
    pub special_primes: Vec<u64>,
    pub primes_per_digit: usize,
    pub keys: Vec<KeySpec>,
}

/// One key-switching key of an upload. It lives under the first primes of each list.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeySpec {
    /// `None` for the relinearisation key.
    pub automorphism: Option<usize>,
    pub primes: usize,
    pub special_primes: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Format {
    pub checksum_bytes: usize,
    pub max_shards: usize,
    pub bucket: BucketFormat,
    pub equality: EqualityFormat,
    pub scores: ScoresFormat,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BucketFormat {
    pub longest_value: usize,
    pub value_headroom: usize,
    pub nonce_bytes: usize,
    pub leaves_per_query: usize,
    pub gadget_bits: Vec<u32>,
    pub reply_guard_bits: [u32; 2],
    pub min_plain_bits: u32,
    pub max_plain_bits: u32,
    pub max_rows: usize,
    pub max_byte_rows: usize,
    pub max_split: usize,
    pub max_columns: usize,
    pub max_depth: usize,
    pub max_classes: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EqualityFormat {
    pub start_marker: u32,
    pub miss_pattern: u64,
    pub max_planes: usize,
    pub max_partitions: usize,
    /// Columns of one plane, over all partitions and shards.
    pub max_products: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScoresFormat {
    pub reply_bits: [u32; 2],
    /// Evenly spaced results that a client can tell apart.
    pub levels: usize,
    /// The most that a column's squares may add up to.
    pub heaviest_column: u64,
    pub max_pages: usize,
}

pub static PRESETS: LazyLock<HashMap<String, Preset>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../../../shared/src/presets.json"))
        .expect("presets.json is valid")
});

pub static FORMAT: LazyLock<Format> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../../../shared/src/format.json"))
        .expect("format.json is valid")
});

impl Preset {
    pub fn ring(&self, kernel: Kernel) -> Ring {
        let noise_factor = match self.scheme {
            Scheme::Bfv => 1,
            Scheme::Bgv => self.plain_modulus,
        };
        let Self { degree, primes, special_primes, primes_per_digit, .. } = self;
        Ring::new(*degree, primes, special_primes, *primes_per_digit, noise_factor, kernel)
    }
}
