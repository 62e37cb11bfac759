//! Plain Rust that the compiler maps onto NEON. It runs anywhere, so tests cover it everywhere.

use super::lanes::Lanes;
use super::two_lanes::two_lanes;

#[derive(Clone, Copy)]
pub(super) struct Neon([f64; 2]);

impl Lanes for Neon {
    two_lanes!(f64::mul_add);
}
