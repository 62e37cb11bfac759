//! Row encryption. `src/native/access-types.ts` documents each export.

mod grants;
mod known_keys;

use blindkv_engines::Pool;
use napi::bindgen_prelude::{Env, Uint8ArraySlice};
use napi::{Error, Result};

use crate::convert::transferable;

fn coded(error: blindkv_access::Error) -> Error {
    Error::from_reason(error.to_string())
}

/// Makes a chunk of rows on the threads that also build tables.
fn make_rows(
    env: &Env,
    job: impl FnOnce() -> blindkv_access::Result<Vec<u8>> + Send,
) -> Result<Uint8ArraySlice<'_>> {
    transferable(env, &Pool::Maintenance.run(job).map_err(coded)?)
}
