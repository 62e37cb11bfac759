use blindkv_ring::{Ciphertext, Ring};

use crate::presets::Preset;

/// Not a square modulo 65537, so a^2 - 3b^2 is zero only if both a and b are.
pub const NON_SQUARE: u64 = 3;

/// Primes that remain when the selector is ready.
pub const RESULT_LEVEL: usize = 2;

/// A rotation of the slots to the left. Its value is the position of its key in the preset.
#[derive(Clone, Copy)]
pub enum Rotation {
    /// By one, on a fresh query.
    Query = 1,
    /// By one, at the result level.
    Baby = 2,
    /// By eight, at the result level.
    Giant = 3,
}

/// What the circuit needs of a back end. Plaintexts come as centred coefficients modulo 65537, and
/// ciphertexts come and go in SEAL's NTT form.
pub trait Evaluator: Send + Sync + 'static {
    type Keys: Send + Sync + 'static;
    type Cipher: Clone + Send + Sync;
    /// A plaintext that meets a fresh query.
    type Operand: Send + Sync;
    /// A plaintext that meets a selector.
    type Column: Send + Sync;
    /// Of a stored residue.
    const WORD_BYTES: usize;
    /// Against the `simd` back end.
    const SLOWDOWN: f64;

    fn preset(&self) -> &Preset;
    fn ring(&self) -> &Ring;
    /// From the rows of each key in the preset. Also gives the bytes that they take.
    fn load_keys(&self, keys: Vec<Vec<Ciphertext>>) -> (Self::Keys, usize);
    fn import(&self, query: Ciphertext) -> Self::Cipher;
    /// At the result level, such that dropping one more prime leaves the plaintext unscaled.
    fn export(&self, result: Self::Cipher) -> Ciphertext;
    fn operand(&self, coefficients: &[f64]) -> Self::Operand;
    fn column(&self, coefficients: &[f64]) -> Self::Column;

    fn rotate(&self, keys: &Self::Keys, x: &Self::Cipher, by: Rotation) -> Self::Cipher;
    /// a^2 - 3b^2. With `descend`, ready for the next multiplication; without, for `affine`.
    fn norm(&self, keys: &Self::Keys, pair: [&Self::Cipher; 2], descend: bool) -> Self::Cipher;
    /// base + x0 * operand0 + x1 * operand1 + operand2, ready for the next multiplication.
    fn affine(
        &self,
        base: &Self::Cipher,
        pair: [&Self::Cipher; 2],
        operands: &[Self::Operand; 3],
    ) -> Self::Cipher;
    /// x^2, ready for the next multiplication.
    fn square(&self, keys: &Self::Keys, x: &Self::Cipher) -> Self::Cipher;
    /// 1 - x, at the result level.
    fn complement(&self, x: Self::Cipher) -> Self::Cipher;
    /// The sum of up to eight products.
    fn dot(&self, selectors: &[Self::Cipher], columns: &[Self::Column]) -> Self::Cipher;
    fn add(&self, a: &Self::Cipher, b: &Self::Cipher) -> Self::Cipher;
}
