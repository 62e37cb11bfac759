//! Every kernel that this CPU can run, against integer arithmetic, on random and extreme inputs.

mod bytes;
mod modular;
mod torus;
