//! Picks one of many ciphertexts by the encrypted bits of its number.
//!
//! A bit b comes as an RGSW ciphertext: encryptions of b * g and b * g * s for each gadget term g.
//! Multiplying them by the digits of x0 and x1 gives b * x, with little noise.

use blindkv_ring::{Ciphertext, Limb, Prime, Ring, SwitchKey, decompose};

use super::shape::{GADGET, digit_counts};

/// A ciphertext under the one prime.
pub(super) type Pair = [Limb; 2];

pub(super) fn into_pair(ciphertext: Ciphertext) -> Pair {
    ciphertext.map(|mut polynomial| polynomial.swap_remove(0))
}

pub(super) struct EncryptedBit {
    /// In the order of the digits: those for x0, then those for x1.
    rows: Vec<Pair>,
}

impl EncryptedBit {
    /// From one leaf for each gadget term.
    pub fn new(ring: &Ring, relinearization: &SwitchKey, leaves: Vec<Ciphertext>) -> Self {
        let times_secret =
            |[c0, c1]: &Ciphertext| ring.relinearize([None, Some(c0)], c1, relinearization, false);
        let for_x1: Vec<_> = leaves.iter().map(times_secret).collect();
        let rows = leaves.into_iter().take(digit_counts()[0]).chain(for_x1);
        Self { rows: rows.map(into_pair).collect() }
    }

    /// zero + b * (one - zero).
    fn choose(&self, prime: &Prime, zero: &Pair, one: &Pair) -> Pair {
        let digits = digit_counts().into_iter().enumerate().flat_map(|(part, count)| {
            let difference = prime.inverse(&prime.subtract(&one[part], &zero[part]), 1);
            decompose(prime, difference, &GADGET[..count])
        });
        let digits: Vec<Limb> = digits.map(|digit| prime.forward(digit)).collect();
        [0, 1].map(|part| {
            let rows = self.rows.iter().map(|row| &row[part][..]);
            let products: Vec<_> = digits.iter().map(|digit| &digit[..]).zip(rows).collect();
            prime.dot(&products, &[(&zero[part], 1)], 1)
        })
    }
}

/// The candidate whose number has these bits, lowest first.
pub(super) fn fold(prime: &Prime, mut candidates: Vec<Pair>, bits: &[EncryptedBit]) -> Pair {
    if candidates.len() == 1 {
        return candidates.swap_remove(0);
    }
    let top = (candidates.len() - 1).ilog2() as usize;
    let upper = candidates.split_off(1 << top);
    let (zero, one) = rayon::join(|| fold(prime, candidates, bits), || fold(prime, upper, bits));
    bits[top].choose(prime, &zero, &one)
}
