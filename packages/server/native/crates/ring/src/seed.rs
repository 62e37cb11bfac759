//! The uniform half of a fresh ciphertext, from its seed, exactly as SEAL 4 samples it.
//!
//! SEAL draws one 64-bit word a residue from BLAKE2Xb, prime after prime. It then replaces the
//! few words that would bias a residue with words from beyond the last prime's.

use blake2b_simd::Params;
use blake2b_simd::many::{HashManyJob, hash_many};

use crate::{Limb, Modulus, Ring};

pub type Seed = [u8; 64];

const HASH_BYTES: usize = 64;
const BLOCK_BYTES: usize = 4096;
const BLOCK_WORDS: usize = BLOCK_BYTES / 8;

/// The limbs of the ring's first `count` primes, special primes counted after the others.
pub fn expand_seed(ring: &Ring, seed: &Seed, count: usize) -> Vec<Limb> {
    let blocks_per_limb = ring.degree / BLOCK_WORDS;
    let stream = Stream::new(seed);
    let drawn = ring.map(count, |index| {
        let sampler = Sampler::new(ring.primes[index].modulus);
        let blocks = index * blocks_per_limb..(index + 1) * blocks_per_limb;
        let blocks: Vec<_> = blocks.map(|block| stream.block(block)).collect();
        let words = blocks.as_flattened();
        let rejected: Vec<usize> =
            (0..ring.degree).filter(|&position| !sampler.accepts(words[position])).collect();
        (Limb::from_fn(ring.degree, |position| sampler.residue(words[position])), rejected, sampler)
    });
    let mut spare = (ring.primes.len() * blocks_per_limb..).flat_map(|block| stream.block(block));
    let finish = |(mut limb, rejected, sampler): (Limb, Vec<usize>, Sampler)| {
        for position in rejected {
            let word = spare.find(|&word| sampler.accepts(word)).expect("the stream is endless");
            limb[position] = sampler.residue(word);
        }
        limb
    };
    drawn.into_iter().map(finish).collect()
}

struct Sampler {
    modulus: Modulus,
    reciprocal: u64,
}

impl Sampler {
    fn new(modulus: Modulus) -> Self {
        Self { modulus, reciprocal: u64::MAX / modulus.value() }
    }

    fn accepts(&self, word: u64) -> bool {
        word < self.reciprocal * self.modulus.value() - 1
    }

    fn residue(&self, word: u64) -> f64 {
        let quotient = ((u128::from(word) * u128::from(self.reciprocal)) >> 64) as u64;
        let rest = word - quotient * self.modulus.value();
        self.modulus.centre(rest.min(rest.wrapping_sub(self.modulus.value())))
    }
}

/// Block i is 4,096 bytes of BLAKE2Xb of the number i, keyed with the seed.
struct Stream {
    root: Params,
    leaves: Vec<Params>,
}

impl Stream {
    fn new(seed: &Seed) -> Self {
        // BLAKE2X keeps the output length in the upper half of BLAKE2's node offset.
        let output_length = (BLOCK_BYTES as u64) << 32;
        let mut leaf = Params::new();
        leaf.fanout(0).max_depth(0).max_leaf_length(HASH_BYTES as u32);
        leaf.inner_hash_length(HASH_BYTES);
        Self {
            root: Params::new().key(seed).node_offset(output_length).clone(),
            leaves: (0..(BLOCK_BYTES / HASH_BYTES) as u64)
                .map(|index| leaf.node_offset(output_length | index).clone())
                .collect(),
        }
    }

    fn block(&self, number: usize) -> [u64; BLOCK_WORDS] {
        let root = self.root.hash(&(number as u64).to_le_bytes());
        let mut jobs: Vec<_> =
            self.leaves.iter().map(|leaf| HashManyJob::new(leaf, root.as_bytes())).collect();
        hash_many(&mut jobs);
        let mut words = [0; BLOCK_WORDS];
        for (job, words) in jobs.iter().zip(words.as_chunks_mut::<{ HASH_BYTES / 8 }>().0) {
            for (word, bytes) in words.iter_mut().zip(job.to_hash().as_array().as_chunks().0) {
                *word = u64::from_le_bytes(*bytes);
            }
        }
        words
    }
}
