//! Memory, through its functions and through the real loop.
mod embeddings;
mod minilm;
mod rig;
mod runs;
mod search;
mod store;
