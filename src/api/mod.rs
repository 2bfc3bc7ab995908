//! What a job's own code sees: settings, counters, its task, keys and values, and errors.

pub(crate) mod config;
mod counters;
mod error;
mod old_keys;
mod setting;
mod task;
mod text;
pub(crate) mod writable;

pub(crate) use config::user_name;
pub use config::{Config, Key};
pub use counters::Counters;
pub(crate) use counters::counter;
pub use error::bad_record;
pub(crate) use error::{BadRecord, Cancelled, Usage, usage};
pub(crate) use old_keys::OLD_KEYS;
pub use setting::{Setting, Size};
pub use task::Task;
pub(crate) use task::{Cancel, Notice, Notifier};
pub use text::Text;
pub use writable::{Binary, Owned, Writable};
pub(crate) use writable::{Field, FieldType, java_double};
