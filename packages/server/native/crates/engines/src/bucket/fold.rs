//! Picks one of many ciphertexts by the encrypted bits of its number.
//!
//! A bit b comes as an RGSW ciphertext: encryptions of b * g and b * g * s for each gadget term g.
//! Multiplying them by the digits of x0 and x1 gives b * x, with little noise.

use blindkv_ring::torus::{Rows, Torus};
use rayon::prelude::*;

use super::shape::{GADGET, digit_counts};
use crate::rlwe::{Leaf, PARAMETERS, Pair, SwitchKeys, into_pair, shifted};

pub(super) struct EncryptedBit {
    /// In the order of the digits: those for x0, then those for x1.
    rows: Rows,
}

impl EncryptedBit {
    /// From one leaf for each gadget term.
    pub fn new(torus: &Torus, keys: &SwitchKeys, leaves: Vec<Leaf>) -> Self {
        let for_x1: Vec<_> = leaves.iter().map(|leaf| keys.times_secret(torus, leaf)).collect();
        let rows = leaves.into_iter().take(digit_counts()[0]).chain(for_x1);
        Self { rows: Rows::new(&rows.map(|row| into_pair(torus, row)).collect::<Vec<_>>()) }
    }

    /// zero + b * (one - zero).
    fn choose(&self, torus: &Torus, zero: &Pair, one: &Pair) -> Pair {
        let digits = digit_counts().into_iter().enumerate().flat_map(|(part, count)| {
            let difference = torus.inverse(torus.subtract(&one[part], &zero[part]));
            torus.decompose(&difference, PARAMETERS.primes[0] as f64, &GADGET[..count])
        });
        torus.dot(&digits.collect::<Vec<_>>(), &self.rows, Some(zero))
    }
}

/// The candidate whose number has these bits, lowest first.
pub(super) fn fold(torus: &Torus, mut candidates: Vec<Pair>, bits: &[EncryptedBit]) -> Pair {
    // A bit at a time, so that its rows stay in cache.
    for bit in bits {
        let choose = |mut two: Vec<Pair>| match &two[..] {
            [zero, one] => bit.choose(torus, zero, one),
            _ => two.swap_remove(0),
        };
        candidates = candidates.into_par_iter().chunks(2).map(choose).collect();
    }
    candidates.swap_remove(0)
}

/// Divides by X to the power that has these bits, lowest first.
pub(super) fn rotate(torus: &Torus, x: Pair, bits: &[EncryptedBit]) -> Pair {
    bits.iter().enumerate().fold(x, |x, (place, bit)| {
        let x = x.map(|part| torus.inverse(part));
        let moved = x.each_ref().map(|part| shifted(part, 2 * part.len() - (1 << place)));
        bit.choose(torus, &into_pair(torus, x), &into_pair(torus, moved))
    })
}

#[cfg(test)]
mod tests;
