//! Tables whose row keys are `OPRF(SHA-256(key))`.
//!
//! An evaluation costs a hundred times more than sealing, so it happens once, when a row is
//! admitted, and the store keeps `row key || value`. Builds and restarts only seal.

use blindkv_rows::{Row, push_header};
use sha2::{Digest, Sha256};

use crate::oprf::Oprf;
use crate::row_key::SEAL_BYTES;
use crate::rows::rewrite;
use crate::{Error, Result, RowKey};

const KEY_INFO: &[u8] = b"blindkv known-keys";

pub struct KnownKeys {
    pub oprf: Oprf,
}

fn split_stored(stored: &[u8]) -> Result<(RowKey, &[u8])> {
    let (row_key, value) = stored.split_first_chunk().ok_or(Error::ForeignRow)?;
    Ok((RowKey(*row_key), value))
}

/// The length that the engine sees, for a stored value of this length.
pub fn sealed_length(stored_length: usize) -> usize {
    (stored_length + SEAL_BYTES).saturating_sub(RowKey::BYTES)
}

/// Stored rows back to the rows that were admitted.
pub fn reveal(stored: &[u8]) -> Result<Vec<u8>> {
    rewrite(stored, |rows, chunk| {
        for row in rows {
            let (_, value) = split_stored(row.value.ok_or(Error::ForeignRow)?)?;
            Row { key: row.key, value: Some(value) }.append_to(chunk);
        }
        Ok(())
    })
}

impl KnownKeys {
    pub fn new(seed: &[u8]) -> Result<Self> {
        Ok(Self { oprf: Oprf::derive(seed, KEY_INFO)? })
    }

    /// Answers a client's blinded keys.
    pub fn blind_evaluate(&self, blinded: &[u8]) -> Result<Vec<u8>> {
        self.oprf.blind_evaluate(blinded, &mut rand::thread_rng())
    }

    /// The row keys of the rows that are `wanted`, in order.
    fn row_keys(&self, rows: &[Row], wanted: impl Fn(&Row) -> bool) -> Result<Vec<RowKey>> {
        let digests: Vec<_> =
            rows.iter().filter(|row| wanted(row)).map(|row| Sha256::digest(row.key)).collect();
        if digests.is_empty() {
            return Ok(Vec::new());
        }
        let outputs = self.oprf.evaluate(&digests)?;
        outputs.iter().map(|output| Ok(split_stored(output)?.0)).collect()
    }

    /// Users' puts and deletes to stored ones. Equal rows stay equal.
    pub fn admit(&self, written: &[u8]) -> Result<Vec<u8>> {
        rewrite(written, |rows, chunk| {
            let mut row_keys = self.row_keys(rows, |row| row.value.is_some())?.into_iter();
            for row in rows {
                let length = row.value.map(|value| RowKey::BYTES + value.len());
                push_header(chunk, row.key.len(), length);
                chunk.extend_from_slice(row.key);
                if let Some(value) = row.value {
                    chunk.extend(row_keys.next().ok_or(Error::Cryptography)?.0);
                    chunk.extend_from_slice(value);
                }
            }
            Ok(())
        })
    }

    /// Stored puts and deletes to the engine's.
    pub fn seal(&self, stored: &[u8]) -> Result<Vec<u8>> {
        rewrite(stored, |rows, chunk| {
            let mut deleted = self.row_keys(rows, |row| row.value.is_none())?.into_iter();
            rows.iter().try_for_each(|row| {
                let Some(stored) = row.value else {
                    deleted.next().ok_or(Error::Cryptography)?.push_delete(chunk, row.key);
                    return Ok(());
                };
                let (row_key, value) = split_stored(stored)?;
                row_key.push_sealed(chunk, row.key, &[value], value.len(), |_| rand::random())
            })
        })
    }
}
