//! Between JavaScript's values and the engines'.

use std::fmt::Display;

use blindkv_engines::{Layout, Pool, Seed};
use blindkv_rows::Row;
use napi::bindgen_prelude::{Env, Uint8ArraySlice};
use napi::{Error, Result};
use napi_derive::napi;

#[napi]
pub type Bytes<'env> = Uint8ArraySlice<'env>;

/// Pairs of a value's length, and the number of rows whose value has that length.
#[napi]
pub type Lengths = Vec<(u32, f64)>;

/// `code` is from the catalogue in `packages/shared`.
pub fn failure(code: &str, text: impl Display) -> Error {
    Error::from_reason(format!("{code}: {text}"))
}

/// For the errors of our crates, which display as `CODE: text`.
pub fn coded(error: impl Display) -> Error {
    Error::from_reason(error.to_string())
}

pub fn read_layout(json: &str) -> Result<Layout> {
    serde_json::from_str(json).map_err(|error| failure("INTERNAL", format!("bad layout: {error}")))
}

pub fn read_rows(chunk: &[u8]) -> Result<Vec<Row<'_>>> {
    blindkv_rows::read_rows(chunk).ok_or_else(|| failure("BAD_ROWS", "a chunk ends inside a row"))
}

pub fn read_seed(bytes: &[u8]) -> Result<Seed> {
    bytes.try_into().map_err(|_| failure("INTERNAL", format!("a seed of {} bytes", bytes.len())))
}

/// A copy that JavaScript owns, so that it can be transferred between threads.
pub fn transferable<'env>(env: &'env Env, bytes: &[u8]) -> Result<Bytes<'env>> {
    Uint8ArraySlice::copy_from(env, bytes)
}

/// Makes a chunk of rows on the threads that also build tables.
pub fn make_rows(
    env: &Env,
    job: impl FnOnce() -> blindkv_access::Result<Vec<u8>> + Send,
) -> Result<Bytes<'_>> {
    transferable(env, &Pool::Maintenance.run(job).map_err(coded)?)
}
