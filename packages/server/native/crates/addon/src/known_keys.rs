use blindkv_access::known_keys::{KnownKeys, reveal, sealed_length};
use napi::{Env, Result};
use napi_derive::napi;

use crate::convert::{Bytes, Lengths, coded, make_rows, transferable};

#[napi(catch_unwind)]
pub fn oprf_public_key<'env>(env: &'env Env, seed: &[u8]) -> Result<Bytes<'env>> {
    transferable(env, &KnownKeys::new(seed).map_err(coded)?.oprf.public_key())
}

/// Blinded elements, end to end, to the evaluated ones and a proof.
#[napi(catch_unwind)]
pub fn blind_evaluate<'env>(env: &'env Env, seed: &[u8], blinded: &[u8]) -> Result<Bytes<'env>> {
    let evaluated = KnownKeys::new(seed).and_then(|table| table.blind_evaluate(blinded));
    transferable(env, &evaluated.map_err(coded)?)
}

#[napi(catch_unwind)]
pub fn admit_known_keys<'env>(env: &'env Env, seed: &[u8], rows: &[u8]) -> Result<Bytes<'env>> {
    make_rows(env, || KnownKeys::new(seed)?.admit(rows))
}

#[napi(catch_unwind)]
pub fn seal_known_keys<'env>(env: &'env Env, seed: &[u8], stored: &[u8]) -> Result<Bytes<'env>> {
    make_rows(env, || KnownKeys::new(seed)?.seal(stored))
}

#[napi(catch_unwind)]
pub fn reveal_known_keys<'env>(env: &'env Env, stored: &[u8]) -> Result<Bytes<'env>> {
    make_rows(env, || reveal(stored))
}

#[napi(catch_unwind)]
pub fn known_keys_lengths(stored: Lengths) -> Lengths {
    stored.iter().map(|&(length, rows)| (sealed_length(length as usize) as u32, rows)).collect()
}
