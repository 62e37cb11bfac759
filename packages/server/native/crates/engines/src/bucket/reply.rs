//! Shrinks the results for a few keys into one reply. Mirrors `bucket/reply.ts`.
//!
//! The result from a split grid is zero but for every few coefficients. So several are shifted
//! and added, and of c0, only the coefficients in use are sent.

use blindkv_ring::{Ciphertext, Limb};

use super::GridShape;
use crate::rlwe::{PARAMETERS, shifted, write_rounded};

/// Grid by grid.
pub(super) fn write(grids: &[GridShape], results: &[Vec<Ciphertext>], bytes: &mut Vec<u8>) {
    let mut first = 0;
    for grid in grids {
        for results in results.chunks(grid.keys_per_reply()) {
            for number in first..first + grid.result_ciphertexts() {
                let [c0, c1] = [0, 1].map(|part| sum(results.iter().map(|x| &x[number][part][0])));
                let lanes =
                    (0..results.len()).map(|x| c0[x..].iter().step_by(grid.keys_per_reply()));
                write_rounded(lanes.flatten(), grid.reply_bits()[0], bytes);
                write_rounded(c1.iter(), grid.reply_bits()[1], bytes);
            }
        }
        first += grid.result_ciphertexts();
    }
}

/// A grid's share of the reply for so many keys.
pub(super) fn length(grid: &GridShape, keys: usize) -> usize {
    let ([c0, c1], lanes) = (grid.reply_bits().map(|bits| bits as usize), grid.keys_per_reply());
    let each =
        keys * c0 * PARAMETERS.degree / lanes + keys.div_ceil(lanes) * c1 * PARAMETERS.degree;
    grid.result_ciphertexts() * each / 8
}

/// Each times the next power of X.
fn sum<'a>(polynomials: impl Iterator<Item = &'a Limb>) -> Limb {
    let terms = polynomials.enumerate().map(|(power, x)| shifted(x, power));
    let add = |mut sum: Limb, term: Limb| {
        sum.iter_mut().zip(term.iter()).for_each(|(sum, x)| *sum += x);
        sum
    };
    terms.reduce(add).expect("a reply is for at least one key")
}
