//! What looks random in an epoch, and is the same in every build of it.

use blake3::{Hasher, derive_key};

use super::ratchet::Node;
use crate::RowKey;

const NOBODY_DOMAIN: u8 = 0;
const DUMMY_DOMAIN: u8 = 1;
const NONCE_DOMAIN: u8 = 2;

pub(super) struct Draws {
    key: [u8; 32],
}

impl Draws {
    pub fn new(seed: &[u8; 32]) -> Self {
        Self { key: derive_key("blindkv epoch", seed) }
    }

    fn draw<const BYTES: usize>(&self, domain: u8, parts: [&[u8]; 2]) -> [u8; BYTES] {
        let mut hasher = Hasher::new_keyed(&self.key);
        // The long part goes first: BLAKE3 is fastest on whole, aligned kibibytes.
        let hash = hasher.update(parts[0]).update(parts[1]).update(&[domain]).finalize();
        std::array::from_fn(|index| hash.as_bytes()[index])
    }

    pub fn nobody(&self) -> Node {
        self.draw(NOBODY_DOMAIN, [&[], &[]])
    }

    pub fn dummy_keys(&self, width: usize) -> impl Iterator<Item = [u8; 24]> {
        let width = (width as u64).to_le_bytes();
        (0u64..).map(move |number| self.draw(DUMMY_DOMAIN, [&width, &number.to_le_bytes()]))
    }

    /// It covers the plaintext, so even a seed that served twice would not repeat a nonce.
    pub fn nonce<const BYTES: usize>(&self, row_key: &RowKey, plaintext: &[u8]) -> [u8; BYTES] {
        self.draw(NONCE_DOMAIN, [plaintext, &row_key.0])
    }
}
