//! When to drop primes. BFV's cost grows with the square of their number, so each multiplication
//! keeps only as many as the noise still to come needs. `noise/model.rs` bounds that noise.

/// The primes left after each multiplication: the inner norms, the outer one, and 16 squarings.
pub(crate) const LEVELS: [usize; 18] = [13, 13, 12, 11, 11, 10, 9, 9, 8, 8, 7, 6, 6, 5, 4, 4, 3, 2];
