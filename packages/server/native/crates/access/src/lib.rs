//! Access control as a layer above both engines: it turns stored rows into sealed rows that only
//! the holder of a [`RowKey`] can find and open.
//!
//! In a [`known_keys`] table a row's key comes from an oblivious PRF. In a [`grants`] table it
//! comes from a ratchet that moves each epoch.

mod error;
pub mod grants;
pub mod known_keys;
pub mod oprf;
mod row_key;
mod rows;

pub use error::{Error, Result};
pub use row_key::RowKey;
