//! Access control as a layer above both engines: it turns stored rows into sealed rows that only
//! the holder of a [`RowKey`] can find and open.
//!
//! In a [`known_keys`] table a row's key comes from an oblivious PRF. In a [`grants`] table it
//! comes from a ratchet that moves each epoch.

pub mod grants;
pub mod known_keys;
pub mod oprf;
mod row_key;
mod rows;

pub use row_key::RowKey;

/// Displays as `CODE: text`, with a code from the shared catalogue. No message holds a secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("BAD_ROWS: the last row is cut off")]
    CutOffRow,
    #[error("BAD_BLINDED_KEYS: a blinded key is not an element of ristretto255")]
    BadBlindedKey,
    #[error("UNKNOWN_GROUP: the table has no group named {0:?}")]
    UnknownGroup(String),
    #[error("INTERNAL: the table's access state is damaged, or from a later release")]
    DamagedState,
    #[error("INTERNAL: a stored row does not belong to this table's access state")]
    ForeignRow,
    #[error("INTERNAL: a cryptographic library refused its input")]
    Cryptography,
}

pub type Result<T> = std::result::Result<T, Error>;
