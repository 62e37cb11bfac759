//! The bucket engine, after OnionPIR.
//!
//! A key hashes to one row of a grid of buckets, and to one column in each half of that row. Its
//! entry is in one of those two buckets. The server
//!
//! 1. expands the query into a one-hot vector over the rows and the bits of both columns,
//! 2. scans: multiplies that vector into the grid, which leaves the chosen row, encrypted,
//! 3. folds each half of the row down to one bucket, a column bit at a time, and
//! 4. rounds the two buckets to a small modulus. Short ones share a ciphertext.
//!
//! A large grid is stored as plain bytes instead, and [`crate::product`] gives its chosen row.
//!
//! All of that is computed on the torus: see [`blindkv_ring::torus`].
//!
//! Values of very different lengths go in separate grids, and every query asks each of them.

mod builder;
mod bytes;
mod census;
mod circuit;
mod draft;
mod engine;
mod entry;
mod expand;
mod fold;
mod grid;
mod noise;
mod offers;
mod plan;
mod reply;
mod shape;
mod spectra;
mod storage;
mod table;

pub use engine::BucketEngine;
pub use noise::{noise_deviation, noise_limit};
pub use shape::{GridShape, Scan};

pub const PRESET: &str = "bucket";
