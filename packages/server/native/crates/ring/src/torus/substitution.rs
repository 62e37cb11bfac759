use crate::Limb;

/// The map X -> X^k, on coefficients.
pub struct Substitution {
    /// The inverse of k modulo 2N: the coefficient of X^i comes from X^(i * inverse).
    inverse: usize,
    degree: usize,
}

impl Substitution {
    pub fn new(exponent: usize, degree: usize) -> Self {
        assert!(degree.is_power_of_two());
        let inverse = (0..2 * degree).find(|inverse| inverse * exponent % (2 * degree) == 1);
        Self { inverse: inverse.expect("the exponent is odd"), degree }
    }

    pub fn apply(&self, coefficients: &[f64]) -> Limb {
        let Self { inverse, degree } = *self;
        let (coefficients, degree_bits) = (&coefficients[..degree], degree.ilog2());
        Limb::from_fn(degree, |position| {
            let power = position * inverse;
            // X^N = -1.
            let sign = ((power >> degree_bits) as u64) << 63;
            f64::from_bits(coefficients[power & (degree - 1)].to_bits() ^ sign)
        })
    }
}
