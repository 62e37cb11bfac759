//! Between the wire, where numbers are modulo the prime, and the torus.

use blindkv_ring::torus::Torus;
use blindkv_ring::{Ciphertext, Kernel, Ring, bits};

use super::{Leaf, PARAMETERS, SwitchKeys};
use crate::{Keys, Result, wire};

pub(crate) struct Arithmetic {
    pub ring: Ring,
    pub torus: Torus,
}

impl Arithmetic {
    pub fn new(kernel: Kernel) -> Self {
        Self { ring: PARAMETERS.ring(kernel), torus: Torus::new(PARAMETERS.degree, kernel) }
    }

    pub fn modulus(&self) -> f64 {
        PARAMETERS.primes[0] as f64
    }

    pub fn load_keys(&self, upload: &[u8]) -> Result<Keys> {
        let rows = wire::read_keys(&self.ring, &PARAMETERS, upload)?;
        let keys = SwitchKeys::new(&self.torus, &self.ring, &rows.concat());
        let bytes = keys.memory_bytes();
        Ok(Keys::new(keys, bytes))
    }

    pub fn import(&self, query: Ciphertext) -> Leaf {
        query.map(|polynomial| {
            let mut coefficients = self.ring.primes[0].inverse(&polynomial[0], 1);
            coefficients.iter_mut().for_each(|x| *x /= self.modulus());
            coefficients
        })
    }

    /// As coefficients modulo the prime, in which form shards add their results.
    pub fn export(&self, result: Leaf) -> Ciphertext {
        result.map(|part| vec![self.torus.round(&part, self.modulus())])
    }
}

/// The length of a query ciphertext that has every `spread`-th coefficient.
pub(crate) fn sparse_bytes(spread: usize) -> usize {
    wire::SEED_BYTES + PARAMETERS.degree / spread * (PARAMETERS.primes[0].ilog2() as usize + 1) / 8
}

/// Switches to a power-of-two modulus, just large enough to decrypt.
pub(crate) fn write_rounded<'a>(
    coefficients: impl Iterator<Item = &'a f64>,
    width: u32,
    bytes: &mut Vec<u8>,
) {
    let scale = (1u64 << width) as f64 / PARAMETERS.primes[0] as f64;
    // The low bits of a float near 1.5 * 2^52 are the nearest integer.
    let nearest = |x: &f64| (x * scale + (3u64 << 51) as f64).to_bits() & ((1 << width) - 1);
    bits::pack(coefficients.map(nearest), width, bytes);
}
