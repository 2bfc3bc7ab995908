//! Turns a panic in a job's code into an error, so that the job fails as it does for any other.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use anyhow::{Result, anyhow};

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static PLACE: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Runs `work`. A panic in it becomes an error that blames `who`.
///
/// In somebody else's program that program's hook sees the panic too. In ours it prints nothing.
pub(super) fn catch<T>(who: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    if crate::os::owns_process() {
        HOOK.call_once(install_hook);
    }
    let was_catching = IS_CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    outcome.unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        Err(anyhow!("{who} crashed: {}{}", text.unwrap_or("it gave no message"), PLACE.take()))
    })
}

/// Installs a panic hook, which is the only way to learn the source line of a panic.
fn install_hook() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| match IS_CATCHING.get() {
        true => PLACE.set(panic.location().map(|place| format!(" ({place})")).unwrap_or_default()),
        false => usual(panic),
    }));
}
