//! A row as 16-bit words. Mirrors `equality/reply.ts`.
//!
//! `start marker, checksum (8 words), length (2 words), tag (4 words), masked value`. No two bytes
//! encode the marker, so the client can find the start wherever the rotations leave it.
//!
//! The checksum covers all that follows it. A server can make a reply decrypt to slots of the
//! client's secret, but it cannot hash what it does not know.
//!
//! The mask hides nothing. It keeps the columns independent: equal ones would add their noise in
//! step, and a large table of repeated bytes would not decrypt.

use serde::{Deserialize, Serialize};

use super::CYCLE;
use crate::KeyHash;
use crate::presets::FORMAT;

const HEADER_WORDS: usize = 15;

/// A slot of all columns together is a cell. A long row takes several cells, each with its
/// fingerprint, and its words go to the planes in turn.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Columns {
    /// Ciphertexts in a reply.
    pub planes: usize,
    /// In each plane. It is odd, so that slots this far apart run through the whole cycle.
    pub columns: usize,
}

pub(super) fn word_count(value_length: usize) -> usize {
    HEADER_WORDS + value_length.div_ceil(2)
}

impl Columns {
    /// In each shard. Every column of every partition adds noise to the reply.
    pub fn max_partitions(&self, shards: usize) -> usize {
        FORMAT.equality.max_partitions.min(FORMAT.equality.max_products / (self.columns * shards))
    }

    pub(super) fn cells(&self, value_length: usize) -> usize {
        word_count(value_length).div_ceil(self.planes * self.columns)
    }

    pub(super) fn holds(&self, value_length: usize) -> bool {
        word_count(value_length) <= self.planes * CYCLE
    }
}

pub(super) struct Record {
    checksum: [u8; 16],
    pub tag: [u8; 8],
    pub value: Box<[u8]>,
}

impl Record {
    pub fn new(hash: &KeyHash, value: &[u8]) -> Self {
        let mut masked: Box<[u8]> = vec![0; value.len()].into();
        blake3::Hasher::new_keyed(&hash.mask_key).finalize_xof().fill(&mut masked);
        masked.iter_mut().zip(value).for_each(|(masked, byte)| *masked ^= byte);
        let mut checksum = [0; 16];
        let mut hasher = blake3::Hasher::new();
        hasher.update(&(value.len() as u32).to_le_bytes()).update(&hash.tag).update(&masked);
        hasher.finalize_xof().fill(&mut checksum);
        Self { checksum, tag: hash.tag, value: masked }
    }

    /// Zero past the end.
    pub fn word(&self, index: usize) -> u32 {
        let pair = |bytes: &[u8], word: usize| {
            let byte = |at: usize| bytes.get(at).copied().unwrap_or(0);
            u32::from(u16::from_le_bytes([byte(2 * word), byte(2 * word + 1)]))
        };
        match index {
            0 => FORMAT.equality.start_marker,
            1..9 => pair(&self.checksum, index - 1),
            9..11 => pair(&(self.value.len() as u32).to_le_bytes(), index - 9),
            11..HEADER_WORDS => pair(&self.tag, index - 11),
            _ => pair(&self.value, index - HEADER_WORDS),
        }
    }
}
