use crate::kernels::{Constants, Kernel, NttTables};
use crate::{Limb, Modulus, bits};

/// A prime with all that arithmetic on its limbs needs. The operations are in `kernels`.
pub struct Prime {
    pub modulus: Modulus,
    pub(crate) degree: usize,
    pub(crate) kernel: Kernel,
    pub(crate) constants: Constants<f64>,
    pub(crate) tables: NttTables,
}

impl Prime {
    pub fn new(value: u64, degree: usize, kernel: Kernel) -> Self {
        let modulus = Modulus::new(value);
        let tables = NttTables::new(modulus, degree);
        Self { modulus, degree, kernel, constants: Constants::new(modulus), tables }
    }

    /// The length of a limb on the wire.
    pub fn packed_bytes(&self) -> usize {
        self.degree * self.modulus.bits() as usize / 8
    }

    pub fn pack(&self, limb: &[f64], bytes: &mut Vec<u8>) {
        let residues = limb.iter().map(|&residue| self.modulus.uncentre(residue));
        bits::pack(residues, self.modulus.bits(), bytes);
    }

    /// Reads untrusted bytes. `None` if the length is wrong or a residue is out of range.
    pub fn unpack(&self, bytes: &[u8]) -> Option<Limb> {
        let (modulus, width) = (self.modulus, self.modulus.bits());
        let mut largest = 0;
        let limb = Limb::from_fn(self.degree, |index| {
            let residue = bits::unpack(bytes, width, index);
            largest = residue.max(largest);
            modulus.centre(residue)
        });
        (bytes.len() == self.packed_bytes() && largest < modulus.value()).then_some(limb)
    }
}
