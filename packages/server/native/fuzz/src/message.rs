//! Messages are far longer than a fuzzer's inputs, so an input is damage to a message of zeros.

use arbitrary::Arbitrary;
use blindkv_engines::Layout;
use blindkv_engines::bucket::Scan;
use blindkv_engines::presets::Preset;
use blindkv_engines::wire::SEED_BYTES;

#[derive(Clone, Copy)]
pub enum Field {
    /// Any bytes will do.
    Free(usize),
    Limb {
        prime: u64,
        degree: usize,
    },
}

impl Field {
    pub fn limbs(preset: &Preset, primes: &[u64]) -> Vec<Self> {
        primes.iter().map(|&prime| Self::Limb { prime, degree: preset.degree }).collect()
    }

    pub fn seeded(preset: &Preset, primes: &[u64]) -> Vec<Self> {
        [vec![Self::Free(SEED_BYTES)], Self::limbs(preset, primes)].concat()
    }

    fn bytes(self) -> usize {
        match self {
            Self::Free(bytes) => bytes,
            Self::Limb { prime, degree } => width(prime) * degree / 8,
        }
    }
}

fn width(prime: u64) -> usize {
    prime.ilog2() as usize + 1
}

pub fn length(fields: &[Field]) -> usize {
    fields.iter().map(|field| field.bytes()).sum()
}

pub fn key_fields(preset: &Preset) -> Vec<Field> {
    let keys = preset.keys.iter().flat_map(|key| {
        let primes = [&preset.primes[..key.primes], &preset.special_primes[..key.special_primes]];
        Field::seeded(preset, &primes.concat()).repeat(key.primes.div_ceil(preset.primes_per_digit))
    });
    keys.collect()
}

pub fn query_fields(preset: &Preset, layout: &Layout) -> Vec<Field> {
    let grids = layout.grids().iter().flat_map(|grid| {
        let sparse = |spread| {
            let sent = Field::Limb { prime: preset.primes[0], degree: preset.degree / spread };
            [Field::Free(SEED_BYTES), sent]
        };
        let shards = layout.shards;
        let mut fields = sparse(grid.spread(shards)).repeat(grid.leaf_ciphertexts(shards));
        if grid.scan == Scan::Bytes {
            fields.extend(sparse(4));
            fields.push(Field::Free(grid.scalar_bytes()));
        }
        fields
    });
    grids.collect()
}

/// Whether a decoder must accept these bytes. It shares no code with the decoders.
pub fn is_well_formed(fields: &[Field], mut bytes: &[u8]) -> bool {
    bytes.len() == length(fields)
        && fields.iter().all(|&field| {
            let bytes = bytes.split_off(..field.bytes()).expect("the length is right");
            let Field::Limb { prime, .. } = field else { return true };
            let bit = |at: usize| u64::from(bytes[at / 8] >> (at % 8) & 1);
            let residue = |at: usize| (0..width(prime)).map(|i| bit(at + i) << i).sum::<u64>();
            // Only a residue with its top bit set can be out of range.
            let mut starts = (0..8 * bytes.len()).step_by(width(prime));
            starts.all(|at| bit(at + width(prime) - 1) == 0 || residue(at) < prime)
        })
}

#[derive(Arbitrary, Debug)]
pub struct Damage {
    /// Bytes to add to the end or, if negative, to cut from it.
    resize: Option<i16>,
    /// Bytes to overwrite, from each position on.
    patches: Vec<(u32, [u8; 16])>,
}

impl Damage {
    pub fn apply(&self, fields: &[Field]) -> Vec<u8> {
        let length = length(fields).saturating_add_signed(self.resize.unwrap_or(0).into());
        let mut bytes = vec![0; length];
        for (position, patch) in &self.patches {
            let rest = &mut bytes[*position as usize % (length + 1)..];
            rest.iter_mut().zip(patch).for_each(|(byte, new)| *byte = *new);
        }
        bytes
    }
}
