//! The context's hooks, with the real loop and the real chat completions adapter.
mod long_runs;
mod overflow;
mod random;
mod results;
mod rig;
mod server;
mod strategies;
mod summaries;
