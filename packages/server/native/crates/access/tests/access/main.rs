mod grants;
mod known_keys;
mod padding;
mod support;
mod vectors;
