//! Every kernel that this CPU can run, against integer arithmetic, on random and extreme inputs.

mod modular;
mod torus;
