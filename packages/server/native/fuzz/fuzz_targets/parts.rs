//! `combine` gives a reply only for one well-formed part from each shard.

#![no_main]

use blindkv_engines::presets::PRESETS;
use blindkv_engines::{bucket, combine, equality};
use blindkv_fuzz::{BUCKET, Damage, EQUALITY, Field, is_well_formed, layout};

const SHARDS: usize = 2;

libfuzzer_sys::fuzz_target!(|input: (bool, Vec<Damage>)| {
    let (is_bucket, damages) = input;
    let (name, engine) =
        if is_bucket { (bucket::PRESET, &BUCKET) } else { (equality::SIMD_PRESET, &EQUALITY) };
    let (preset, layout) = (&PRESETS[name], layout(&***engine, name, SHARDS));
    let (ciphertexts, level) = engine.result_size(&layout);
    let fields = Field::limbs(preset, &preset.primes[..level]).repeat(2 * ciphertexts);
    let parts: Vec<_> = damages.iter().take(SHARDS + 1).map(|d| d.apply(&fields)).collect();
    let parts: Vec<_> = parts.iter().map(Vec::as_slice).collect();
    let reply = combine(&***engine, &layout, &vec![0; engine.query_bytes(&layout)], &parts);
    let is_whole = parts.len() == SHARDS && parts.iter().all(|part| is_well_formed(&fields, part));
    assert_eq!(reply.is_ok(), is_whole);
});
