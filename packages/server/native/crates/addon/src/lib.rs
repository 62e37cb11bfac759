//! The engines as a Node addon. `src/native/addon-types.ts` documents each export.

// Node calls the exports, and a test build leaves their registration out.
#![cfg(not(test))]

mod access;
mod convert;
mod engines;
mod handles;
mod lookups;
mod memory;
mod tables;
