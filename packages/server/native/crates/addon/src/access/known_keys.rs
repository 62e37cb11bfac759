use blindkv_access::known_keys::{KnownKeys, reveal, sealed_length};
use napi::Result;
use napi::bindgen_prelude::{Env, Uint8ArraySlice};
use napi_derive::napi;

use super::{coded, make_rows};
use crate::convert::transferable;

#[napi(catch_unwind)]
pub fn oprf_public_key<'env>(env: &'env Env, seed: &[u8]) -> Result<Uint8ArraySlice<'env>> {
    transferable(env, &KnownKeys::new(seed).map_err(coded)?.oprf.public_key())
}

#[napi(catch_unwind)]
pub fn blind_evaluate<'env>(
    env: &'env Env,
    seed: &[u8],
    blinded: &[u8],
) -> Result<Uint8ArraySlice<'env>> {
    let evaluated = KnownKeys::new(seed).and_then(|table| table.blind_evaluate(blinded));
    transferable(env, &evaluated.map_err(coded)?)
}

#[napi(catch_unwind)]
pub fn admit_known_keys<'env>(
    env: &'env Env,
    seed: &[u8],
    written: &[u8],
) -> Result<Uint8ArraySlice<'env>> {
    make_rows(env, || KnownKeys::new(seed)?.admit(written))
}

#[napi(catch_unwind)]
pub fn seal_known_keys<'env>(
    env: &'env Env,
    seed: &[u8],
    stored: &[u8],
) -> Result<Uint8ArraySlice<'env>> {
    make_rows(env, || KnownKeys::new(seed)?.seal(stored))
}

#[napi(catch_unwind)]
pub fn reveal_known_keys<'env>(env: &'env Env, stored: &[u8]) -> Result<Uint8ArraySlice<'env>> {
    make_rows(env, || reveal(stored))
}

#[napi(catch_unwind)]
pub fn known_keys_lengths(stored: Vec<(u32, f64)>) -> Vec<(u32, f64)> {
    stored.iter().map(|&(length, rows)| (sealed_length(length as usize) as u32, rows)).collect()
}
