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
