//! A sealed row. Mirrors `access/row-key.ts` in the SDK.
//!
//! ```text
//! engine key    key || 0xff || locator
//! engine value  nonce || AES-128-GCM(plaintext) || tag
//! ```
//!
//! The engines hash the whole engine key, so nobody finds a row without its locator. Only the
//! part before 0xff picks the shard, so a row stays on its machine when the locator changes.

use blindkv_rows::push_header;
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use crate::{Error, Result};

const LOCATOR_BYTES: usize = 16;
const TAG_BYTES: usize = 16;
const SHARD_KEY_END: u8 = 0xff;

/// What sealing adds to a plaintext.
pub const SEAL_BYTES: usize = NONCE_LEN + TAG_BYTES;

/// The secret that finds and opens one sealed row: its locator, then its cipher key.
#[derive(Clone, Copy)]
pub struct RowKey(pub [u8; Self::BYTES]);

impl RowKey {
    pub const BYTES: usize = 32;

    fn push_key(&self, chunk: &mut Vec<u8>, key: &[u8], value_length: Option<usize>) {
        push_header(chunk, key.len() + 1 + LOCATOR_BYTES, value_length);
        chunk.extend_from_slice(key);
        chunk.push(SHARD_KEY_END);
        chunk.extend_from_slice(&self.0[..LOCATOR_BYTES]);
    }

    pub(crate) fn push_delete(&self, chunk: &mut Vec<u8>, key: &[u8]) {
        self.push_key(chunk, key, None);
    }

    /// Appends a row that seals `parts`, end to end and filled with zeros to `length`. `nonce_for`
    /// sees that plaintext, and must not give one nonce for two.
    pub(crate) fn push_sealed(
        &self,
        chunk: &mut Vec<u8>,
        key: &[u8],
        parts: &[&[u8]],
        length: usize,
        nonce_for: impl FnOnce(&[u8]) -> [u8; NONCE_LEN],
    ) -> Result<()> {
        self.push_key(chunk, key, Some(length + SEAL_BYTES));
        let start = chunk.len() + NONCE_LEN;
        chunk.resize(start, 0);
        parts.iter().for_each(|part| chunk.extend_from_slice(part));
        chunk.resize(start + length, 0);
        let nonce = nonce_for(&chunk[start..]);
        chunk[start - NONCE_LEN..start].copy_from_slice(&nonce);
        let nonce = Nonce::assume_unique_for_key(nonce);
        let tag = UnboundKey::new(&AES_128_GCM, &self.0[LOCATOR_BYTES..])
            .map(LessSafeKey::new)
            .and_then(|key| {
                key.seal_in_place_separate_tag(nonce, Aad::empty(), &mut chunk[start..])
            })
            .map_err(|_| Error::Cryptography)?;
        chunk.extend_from_slice(tag.as_ref());
        Ok(())
    }
}
