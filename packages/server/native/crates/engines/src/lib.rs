//! The two ways to find a row under encryption, behind one [`Engine`] trait.
//!
//! A lookup enters at [`answer`], which cuts it into queries. A [`Table`] turns each query into
//! ciphertexts, and the engine turns those into the bytes of a reply.

pub mod bucket;
mod engine;
pub mod equality;
mod error;
mod history;
mod key_hash;
mod layout;
mod lookup;
mod pool;
pub mod presets;
pub mod wire;

pub use engine::{Builder, Drafted, Engine, Keys, Query, Seed, Table};
pub use error::{Error, Result};
pub use history::{History, Version};
pub use key_hash::{KeyHash, shard_of};
pub use layout::{Cost, Layout, Lengths, Salt, Shape};
pub use lookup::{Lookup, answer, combine};
pub use pool::{Pool, set_threads};
