use blindkv_engines::presets::Preset;
use blindkv_ring::{Ciphertext, Limb, Modulus};
use sealy::{
    BFVEvaluator, Context, EncryptionParameters, FromBytes, PolynomialArray, Result, SchemeType,
    SecurityLevel,
};

use crate::frames::{self, Basis, Form};

/// The primes left after each multiplication: the inner norms, the outer one, and 16 squarings.
/// BFV's cost grows with the square of their number, so each keeps only as many as the noise still
/// to come needs. `noise/model.rs` bounds that noise.
pub(crate) const LEVELS: [usize; 18] = [13, 13, 12, 11, 11, 10, 9, 9, 8, 8, 7, 6, 6, 5, 4, 4, 3, 2];

/// SEAL at a preset's first primes and its special prime.
///
/// SEAL names a level by a hash of its primes, so a ciphertext passes freely between two of these
/// that both have its level.
pub(crate) struct Levels {
    pub context: Context,
    pub evaluator: BFVEvaluator,
    /// The highest level.
    pub first: Basis,
    /// That and the special prime.
    pub key: Basis,
    degree: usize,
}

impl Levels {
    pub fn new(preset: &Preset, level: usize) -> Result<Self> {
        let primes = [&preset.primes[..level], &preset.special_primes].concat();
        let mut parameters = EncryptionParameters::new(SchemeType::Bfv)?;
        parameters.set_poly_modulus_degree(preset.degree as u64)?;
        parameters.set_plain_modulus_u64(preset.plain_modulus)?;
        let moduli = primes.iter().map(|&prime| sealy::Modulus::new(prime));
        parameters.set_coefficient_modulus(moduli.collect::<Result<_>>()?)?;
        let context = Context::new(&parameters, true, SecurityLevel::TC128)?;
        let moduli: Vec<_> = primes.into_iter().map(Modulus::new).collect();
        Ok(Self {
            evaluator: BFVEvaluator::new(&context)?,
            first: Basis { id: context.get_first_parms_id()?, moduli: moduli[..level].to_vec() },
            key: Basis { id: context.get_key_parms_id()?, moduli },
            degree: preset.degree,
            context,
        })
    }

    /// At the highest level.
    pub fn load(&self, form: Form, parts: &Ciphertext) -> Result<sealy::Ciphertext> {
        FromBytes::from_bytes(&self.context, &frames::ciphertext(&self.first, form, parts))
    }

    /// The coefficients of a ciphertext at the highest level, whichever form it is in.
    pub fn read(&self, x: &sealy::Ciphertext) -> Result<Ciphertext> {
        let moduli = &self.first.moduli;
        // At a lower level, `PolynomialArray` would read past the ciphertext's end.
        assert_eq!(x.coeff_modulus_size(), moduli.len() as u64);
        let residues = PolynomialArray::new_from_ciphertext(&self.context, x)?.as_u64s()?;
        let mut limbs = residues.chunks_exact(self.degree);
        Ok([(); 2].map(|()| {
            let centre = |(modulus, limb): (&Modulus, &[u64])| {
                Limb::from_fn(self.degree, |index| modulus.centre(limb[index]))
            };
            moduli.iter().zip(&mut limbs).map(centre).collect()
        }))
    }

    pub fn load_keys<T: FromBytes<State = Context>>(
        &self,
        keys: &[(usize, &[Ciphertext])],
    ) -> Result<T> {
        T::from_bytes(&self.context, &frames::switch_keys(&self.key, keys))
    }
}
