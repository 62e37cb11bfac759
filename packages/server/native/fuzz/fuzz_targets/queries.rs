//! In a batch, each lookup is answered if it is well formed, whatever its neighbour is.

#![no_main]

use std::sync::LazyLock;

use blindkv_engines::presets::PRESETS;
use blindkv_engines::{Error, Keys, Layout, Query, Table, answer, bucket};
use blindkv_fuzz::{
    BUCKET, Damage, empty_bucket_table, is_well_formed, key_fields, length, query_fields,
};

static TABLE: LazyLock<(Layout, Box<dyn Table>)> = LazyLock::new(|| empty_bucket_table(true));
static KEYS: LazyLock<Keys> = LazyLock::new(|| {
    BUCKET.load_keys(&vec![0; length(&key_fields(&PRESETS[bucket::PRESET]))]).unwrap()
});

libfuzzer_sys::fuzz_target!(|batch: [(bool, Damage); 2]| {
    let (preset, (layout, table)) = (&PRESETS[bucket::PRESET], &*TABLE);
    let query = query_fields(preset, layout);
    let bodies = batch.map(|(twice, damage)| damage.apply(&query.repeat(1 + usize::from(twice))));
    let lookups = bodies.each_ref().map(|queries| Query {
        keys: &KEYS,
        bytes: queries,
        version: None,
        is_wanted: &|| true,
    });
    let (_, outcomes) = answer(&**BUCKET, layout, &**table, &lookups);
    assert_eq!(outcomes.len(), bodies.len());
    for (body, outcome) in bodies.iter().zip(outcomes) {
        let count = (body.len() / length(&query)).max(1);
        assert_eq!(outcome.is_ok(), is_well_formed(&query.repeat(count), body));
        assert!(matches!(outcome, Ok(_) | Err(Error::BadQuery(_))));
    }
});
