//! Between JavaScript's values and the engines'.

use std::fmt::Display;

use blindkv_engines::{Layout, Seed};
use blindkv_rows::Row;
use napi::bindgen_prelude::{Env, Uint8ArraySlice};
use napi::{Error, Result};

/// `code` is from the catalogue in `packages/shared`.
pub fn failure(code: &str, text: impl Display) -> Error {
    Error::from_reason(format!("{code}: {text}"))
}

pub fn coded(error: blindkv_engines::Error) -> Error {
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
pub fn transferable<'env>(env: &'env Env, bytes: &[u8]) -> Result<Uint8ArraySlice<'env>> {
    Uint8ArraySlice::copy_from(env, bytes)
}
