//! The engines as a Node addon. `src/native/addon-types.ts` documents each export.

mod access;
mod convert;
mod engines;
mod handles;
mod lookups;
mod memory;
mod tables;
