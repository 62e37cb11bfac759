//! A key upload loads if it is well formed, and is refused with its own code if not.

#![no_main]

use blindkv_engines::presets::PRESETS;
use blindkv_engines::{Error, bucket};
use blindkv_fuzz::{BUCKET, Damage, is_well_formed, key_fields};

libfuzzer_sys::fuzz_target!(|damage: Damage| {
    let fields = key_fields(&PRESETS[bucket::PRESET]);
    let upload = damage.apply(&fields);
    match BUCKET.load_keys(&upload) {
        Ok(_) => assert!(is_well_formed(&fields, &upload)),
        Err(error) => {
            assert!(matches!(error, Error::BadKeys(_)) && !is_well_formed(&fields, &upload));
        }
    }
});
