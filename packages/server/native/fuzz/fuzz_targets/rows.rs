//! A chunk that reads as rows is exactly those rows, written out.

#![no_main]

libfuzzer_sys::fuzz_target!(|chunk: &[u8]| {
    if let Some(rows) = blindkv_rows::read_rows(chunk) {
        let mut written = Vec::new();
        rows.iter().for_each(|row| row.append_to(&mut written));
        assert_eq!(written, chunk);
    }
});
