//! Each write parses the entries that earlier ones left in its buckets.

#![no_main]

use blindkv_fuzz::{VALUE_BYTES, empty_bucket_table};
use blindkv_rows::Row;

/// A one-byte key, so that writes meet, and a value as its length and the byte that fills it.
type Write = (u8, Option<(u16, u8)>);

libfuzzer_sys::fuzz_target!(|batches: Vec<Vec<Write>>| {
    let (layout, table) = empty_bucket_table(false);
    let longest = layout.grids().iter().map(|grid| grid.longest_value).max().unwrap();
    let mut version = 0;
    for batch in batches.iter().take(16) {
        let fill = |(length, byte)| vec![byte; usize::from(length) % (2 * longest)];
        let owned: Vec<_> = batch.iter().map(|&(key, value)| ([key], value.map(fill))).collect();
        let rows: Vec<_> =
            owned.iter().map(|(key, value)| Row { key, value: value.as_deref() }).collect();
        version += u64::from(table.write(&rows, version + 1));
        assert_eq!(table.answer(&[]).0, version);
    }

    // If no entry was lost track of, deleting every key frees the room for a new row.
    let keys: Vec<_> = (0..=u8::MAX).map(|key| [key]).collect();
    let deletions: Vec<_> = keys.iter().map(|key| Row { key, value: None }).collect();
    assert!(table.write(&deletions, version + 1));
    assert!(table.write(&[Row { key: b"new", value: Some(&[0; VALUE_BYTES]) }], version + 2));
});
