//! The one place where untrusted bytes become polynomials. Mirrors `sizes.ts`.

use blindkv_ring::{Ciphertext, Polynomial, Ring, Seed, expand_seed};

use crate::presets::{KeySpec, Preset};
use crate::{Error, Result};

pub const SEED_BYTES: usize = size_of::<Seed>();

/// The length of a polynomial under these of the ring's primes.
pub fn polynomial_bytes(ring: &Ring, primes: impl IntoIterator<Item = usize>) -> usize {
    primes.into_iter().map(|index| ring.primes[index].packed_bytes()).sum()
}

/// The length of a query ciphertext.
pub fn fresh_bytes(ring: &Ring) -> usize {
    SEED_BYTES + polynomial_bytes(ring, 0..ring.top_level)
}

pub fn write_polynomial(ring: &Ring, polynomial: &Polynomial, bytes: &mut Vec<u8>) {
    ring.primes.iter().zip(polynomial).for_each(|(prime, limb)| prime.pack(limb, bytes));
}

/// Takes a polynomial off the front of `bytes`. `None` if it is cut short or out of range.
pub fn read_polynomial(ring: &Ring, primes: &[usize], bytes: &mut &[u8]) -> Option<Polynomial> {
    let limbs = primes.iter().map(|&index| bytes.split_off(..ring.primes[index].packed_bytes()));
    let limbs: Vec<&[u8]> = limbs.collect::<Option<_>>()?;
    ring.map(primes.len(), |i| ring.primes[primes[i]].unpack(limbs[i])).into_iter().collect()
}

fn read_seeded(ring: &Ring, primes: &[usize], bytes: &mut &[u8]) -> Option<Ciphertext> {
    let seed: &Seed = bytes.split_off(..SEED_BYTES)?.try_into().ok()?;
    let c0 = read_polynomial(ring, primes, bytes)?;
    let uniform = expand_seed(ring, seed, primes.last()? + 1).into_iter().enumerate();
    Some([c0, uniform.filter(|(index, _)| primes.contains(index)).map(|(_, limb)| limb).collect()])
}

/// Takes a query ciphertext off the front of `bytes`.
pub fn read_fresh(ring: &Ring, bytes: &mut &[u8]) -> Result<Ciphertext> {
    read_seeded(ring, &Vec::from_iter(0..ring.top_level), bytes)
        .ok_or_else(|| Error::BadQuery("a residue is not below its prime".into()))
}

/// The same under one prime, where c0 comes with only every `spread`-th coefficient. In NTT form
/// that is one residue for each run of `spread`.
pub fn read_sparse(ring: &Ring, spread: usize, bytes: &mut &[u8]) -> Result<Ciphertext> {
    let width = ring.primes[0].modulus.bits() as usize / 8;
    let sent = bytes.split_off(..SEED_BYTES + ring.degree / spread * width).unwrap_or_default();
    let (seed, residues) = sent.split_at_checked(SEED_BYTES).unwrap_or_default();
    let runs =
        residues.chunks_exact(width).flat_map(|residue| std::iter::repeat_n(residue, spread));
    read_fresh(ring, &mut &Vec::from_iter(std::iter::once(seed).chain(runs)).concat()[..])
}

/// The rows of each key in an upload, in the preset's order.
pub fn read_keys(ring: &Ring, preset: &Preset, mut upload: &[u8]) -> Result<Vec<Vec<Ciphertext>>> {
    let primes = |key: &KeySpec| -> Vec<usize> {
        (0..key.primes).chain(ring.top_level..ring.top_level + key.special_primes).collect()
    };
    let digits = |key: &KeySpec| key.primes.div_ceil(preset.primes_per_digit);
    let bytes = |key| digits(key) * (SEED_BYTES + polynomial_bytes(ring, primes(key)));
    let expected: usize = preset.keys.iter().map(bytes).sum();
    if upload.len() != expected {
        return Err(Error::BadKeys(format!("got {} bytes, expected {expected}", upload.len())));
    }
    let keys = preset.keys.iter().map(|key| {
        (0..digits(key)).map(|_| read_seeded(ring, &primes(key), &mut upload)).collect()
    });
    keys.collect::<Option<_>>()
        .ok_or_else(|| Error::BadKeys("a residue is not below its prime".into()))
}
