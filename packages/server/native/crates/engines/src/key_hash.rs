//! Mirrors `key-hash.ts`.

use crate::Salt;

/// Independent pieces of one salted hash.
#[derive(Clone, Copy)]
pub struct KeyHash {
    /// The equality engine's four 16-bit chunks, lowest first.
    pub fingerprint: u64,
    /// Uniform numbers that pick the bucket engine's row and first column.
    pub row: u32,
    pub column: u32,
    /// Tells this key's row from others in a reply.
    pub tag: [u8; 8],
    pub mask_key: [u8; 32],
}

impl KeyHash {
    pub fn new(salt: &Salt, key: &[u8]) -> Self {
        let mut digest = [0; 56];
        blake3::Hasher::new().update(salt).update(key).finalize_xof().fill(&mut digest);
        Self {
            fingerprint: u64::from_le_bytes(piece(&digest, 0)),
            row: u32::from_le_bytes(piece(&digest, 8)),
            column: u32::from_le_bytes(piece(&digest, 12)),
            tag: piece(&digest, 16),
            mask_key: piece(&digest, 24),
        }
    }
}

/// The shard that holds a key. It ignores the salt, and the locator that access control appends
/// after a 0xff byte, so a row never moves between machines.
pub fn shard_of(key: &[u8], shards: usize) -> usize {
    if shards == 1 {
        return 0;
    }
    let text = key.split(|&byte| byte == 0xff).next().unwrap_or_default();
    u32::from_le_bytes(piece(blake3::hash(text).as_bytes(), 0)) as usize % shards
}

pub(crate) fn piece<const LENGTH: usize>(bytes: &[u8], start: usize) -> [u8; LENGTH] {
    std::array::from_fn(|index| bytes[start + index])
}
