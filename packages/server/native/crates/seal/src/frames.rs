//! SEAL 4.0's serialised objects, the only way to hand it coefficients through `sealy`.
//!
//! SEAL's loader is unsafe on untrusted bytes. Every size and tag here is ours, and every residue
//! has been checked against its prime.

use blindkv_ring::{Ciphertext, Modulus};

/// The magic number, the header's length, version 4.0, no compression, and two reserved bytes.
const HEADER: [u8; 8] = [0x5e, 0xa1, 16, 4, 0, 0, 0, 0];
/// Only CKKS has another scale, and only BGV another correction factor.
const SCALE: u64 = 1f64.to_bits();
const CORRECTION_FACTOR: u64 = 1;
/// What a plaintext has for a parameter id unless it is in NTT form.
const NO_ID: [u64; 4] = [0; 4];

/// Some primes, and the hash by which SEAL knows them.
pub(crate) struct Basis {
    pub id: Vec<u64>,
    pub moduli: Vec<Modulus>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Coefficients,
    Ntt,
}

#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn words(&mut self, words: impl IntoIterator<Item = u64>) {
        self.0.extend(words.into_iter().flat_map(u64::to_le_bytes));
    }

    /// A header, which ends with the length of the whole, and then the members.
    fn object(&mut self, members: impl FnOnce(&mut Self)) {
        let start = self.0.len();
        self.0.extend(HEADER);
        self.words([0]);
        members(self);
        let length = (self.0.len() - start) as u64;
        self.0[start + HEADER.len()..][..size_of::<u64>()].copy_from_slice(&length.to_le_bytes());
    }

    fn array(&mut self, limbs: &[(&[f64], Modulus)]) {
        self.object(|writer| {
            writer.words([residue_count(limbs)]);
            for (limb, modulus) in limbs {
                writer.words(limb.iter().map(|&residue| modulus.uncentre(residue)));
            }
        });
    }

    fn ciphertext(&mut self, basis: &Basis, form: Form, parts: &Ciphertext) {
        let limbs = parts.iter().flat_map(|part| part.iter().zip(&basis.moduli));
        let limbs: Vec<_> = limbs.map(|(limb, &modulus)| (&limb[..], modulus)).collect();
        self.object(|writer| {
            writer.words(basis.id.iter().copied());
            writer.0.push((form == Form::Ntt).into());
            writer.words([parts.len(), parts[0][0].len(), basis.moduli.len()].map(|n| n as u64));
            writer.words([SCALE, CORRECTION_FACTOR]);
            writer.array(&limbs);
        });
    }
}

fn residue_count(limbs: &[(&[f64], Modulus)]) -> u64 {
    limbs.iter().map(|(limb, _)| limb.len() as u64).sum()
}

pub(crate) fn ciphertext(basis: &Basis, form: Form, parts: &Ciphertext) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.ciphertext(basis, form, parts);
    writer.0
}

/// In NTT form under the primes with this `id` or, without one, as coefficients.
pub(crate) fn plaintext(id: Option<&[u64]>, limbs: &[(&[f64], Modulus)]) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.object(|writer| {
        writer.words(id.unwrap_or(&NO_ID).iter().copied());
        writer.words([residue_count(limbs), SCALE]);
        writer.array(limbs);
    });
    writer.0
}

/// A set of key-switching keys, each given as its position in the set and its rows.
pub(crate) fn switch_keys(basis: &Basis, keys: &[(usize, &[Ciphertext])]) -> Vec<u8> {
    let count = keys.iter().map(|(position, _)| position + 1).max().unwrap_or(0);
    let mut writer = Writer::default();
    writer.object(|writer| {
        writer.words(basis.id.iter().copied());
        writer.words([count as u64]);
        for position in 0..count {
            let rows = keys.iter().find(|key| key.0 == position).map_or(&[][..], |key| key.1);
            writer.words([rows.len() as u64]);
            rows.iter().for_each(|row| writer.ciphertext(basis, Form::Ntt, row));
        }
    });
    writer.0
}
