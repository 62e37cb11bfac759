//! Two ways to find a row under encryption, and one to score many, behind one [`Engine`] trait.
//!
//! A lookup enters at [`answer`], which cuts it into queries. A [`Table`] turns each query into
//! ciphertexts, and the engine turns those into the bytes of a reply.

pub mod bucket;
mod engine;
pub mod equality;
mod history;
mod key_hash;
mod layout;
mod lookup;
mod pool;
pub mod presets;
mod product;
mod rlwe;
pub mod scores;
pub mod wire;

pub use engine::{Builder, Drafted, Engine, Keys, Query, Seed, Table};
pub use history::{History, Version};
pub use key_hash::{KeyHash, shard_of};
pub use layout::{Cost, Layout, Lengths, Salt, Shape};
pub use lookup::{answer, combine};
pub use pool::{Pool, set_threads};

/// Displays as `CODE: text`, with a code from the catalogue in `packages/shared`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("BAD_QUERY: {0}")]
    BadQuery(String),
    #[error("BAD_EVALUATION_KEYS: {0}")]
    BadKeys(String),
    #[error("TABLE_TOO_LARGE: {0}")]
    TooLarge(String),
    #[error("ABORTED: the lookup was abandoned")]
    Aborted,
    #[error("INTERNAL: {0}")]
    Internal(String),
}

pub type Result<T> = std::result::Result<T, Error>;
