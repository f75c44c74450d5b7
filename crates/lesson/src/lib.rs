//! A lesson file, what comes next in one of its parts, and whether a student's log passes its checkpoint.
//!
//! The Learn pages play a lesson with a student, and `loopscope check` plays it with its own solutions.

mod agents;
mod checks;
mod encyclopaedia;
mod fields;
mod file;
mod next;
mod part;
#[cfg(test)]
mod tests;
pub mod words;

pub use agents::Agent;
pub use checks::Check;
pub use encyclopaedia::Encyclopaedia;
pub use file::{Lesson, fits};
pub use next::{CODE, Next};
pub use part::{Message, Move, Part, Prediction, Question};
