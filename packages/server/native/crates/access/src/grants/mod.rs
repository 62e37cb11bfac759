//! Tables that only the holders of grants can read (Pirac).
//!
//! An audience is everyone with a grant for one row, or for one group. Each has a secret
//! [`ratchet`]. An [`Epoch`] seals one copy of a row for each of its audiences.

mod draws;
mod epoch;
mod padding;
pub mod ratchet;
mod rules;

pub use epoch::{Epoch, sealed_lengths};
pub use padding::{Lengths, Widths};
pub use rules::{Census, Change, Outcome, Rules};
