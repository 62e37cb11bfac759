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
use rand::Rng;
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

    /// Appends a row that seals `parts`, end to end and filled with zeros to `length`.
    pub(crate) fn push_sealed(
        &self,
        chunk: &mut Vec<u8>,
        key: &[u8],
        parts: &[&[u8]],
        length: usize,
    ) -> Result<()> {
        self.push_key(chunk, key, Some(length + SEAL_BYTES));
        let mut nonce = [0; NONCE_LEN];
        rand::thread_rng().fill(&mut nonce);
        chunk.extend_from_slice(&nonce);
        let start = chunk.len();
        parts.iter().for_each(|part| chunk.extend_from_slice(part));
        chunk.resize(start + length, 0);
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
