//! What the fuzz targets share.

mod message;

use std::sync::{Arc, LazyLock};

use blindkv_engines::bucket::{self, BucketEngine, GridShape, Scan};
use blindkv_engines::equality::{EqualityEngine, SIMD_PRESET, Simd};
use blindkv_engines::presets::PRESETS;
use blindkv_engines::{Engine, Layout, Shape, Table};
use blindkv_ring::Kernel;

pub use message::{Damage, Field, is_well_formed, key_fields, length, query_fields};

/// The longest value that [`layout`] plans for.
pub const VALUE_BYTES: usize = 200;

fn kernel() -> Kernel {
    Kernel::supported().next().expect("the portable kernel runs anywhere")
}

pub static BUCKET: LazyLock<Arc<dyn Engine>> =
    LazyLock::new(|| Arc::new(BucketEngine::new(kernel())));

pub static EQUALITY: LazyLock<Arc<dyn Engine>> = LazyLock::new(|| {
    Arc::new(EqualityEngine::new(Simd::new(PRESETS[SIMD_PRESET].clone(), kernel()), kernel()))
});

/// For a few short rows.
pub fn layout(engine: &dyn Engine, preset: &str, shards: usize) -> Layout {
    Layout::plan(engine, preset, [0; 16], shards, &[(VALUE_BYTES, 50)], 0).expect("it is small")
}

/// With `scans_bytes`, a grid of bytes for the shortest values comes first.
pub fn empty_bucket_table(scans_bytes: bool) -> (Layout, Box<dyn Table>) {
    let mut layout = layout(&**BUCKET, bucket::PRESET, 1);
    if let Shape::Bucket { grids } = &mut layout.shape
        && scans_bytes
    {
        let (scan, columns) = (Scan::Bytes, grids[0].split);
        grids.insert(0, GridShape { longest_value: 9, columns, plain_bits: 8, scan, ..grids[0] });
    }
    let builder = BUCKET.clone().begin_table(layout.clone(), 0, &[0; 32]);
    (layout, builder.finish(0).ok().flatten().expect("no rows always fit"))
}
