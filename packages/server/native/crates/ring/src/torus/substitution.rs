use crate::Limb;

/// The map X -> X^k, on coefficients.
pub struct Substitution {
    /// Twice the position that each coefficient comes from, plus one if its sign changes.
    sources: Vec<u16>,
}

impl Substitution {
    pub fn new(exponent: usize, degree: usize) -> Self {
        assert!(exponent % 2 == 1 && degree.is_power_of_two() && 2 * degree <= 1 << u16::BITS);
        let mut sources = vec![0; degree];
        for source in 0..degree {
            let power = source * exponent;
            sources[power % degree] = (2 * source + power / degree % 2) as u16;
        }
        Self { sources }
    }

    pub fn apply(&self, coefficients: &[f64]) -> Limb {
        let degree = self.sources.len();
        let coefficients = &coefficients[..degree];
        Limb::from_fn(degree, |position| {
            let source = self.sources[position];
            // The mask changes nothing, and spares a check of bounds.
            let coefficient = coefficients[usize::from(source / 2) & (degree - 1)];
            f64::from_bits(coefficient.to_bits() ^ u64::from(source) << 63)
        })
    }
}
