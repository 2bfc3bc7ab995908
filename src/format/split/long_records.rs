//! Lets one task at a time hold very long records.
//!
//! A task holds a few copies of its record, and no thread's share of the budget has room for those of the longest.
//! Such a record may come from text, from a SequenceFile or from a command, so the turn belongs to the task's thread,
//! where all of these can ask for it. It is kept to the task's end, as its buffers stay large.

use std::cell::RefCell;

use crossbeam_channel::{Receiver, Sender, bounded};

/// The records that all threads may hold without a turn add up to one part in so many of the budget.
const BUDGET_PARTS: usize = 16;

thread_local! {
    /// The turns that this thread takes part in, and whether it has the present one.
    static JOINED: RefCell<Option<(LongRecords, bool)>> = const { RefCell::new(None) };
}

/// The turns of one stage.
#[derive(Clone)]
pub(crate) struct LongRecords {
    most_free_bytes: usize,
    /// A channel with room for one message, which is there while a task has the turn.
    take: Sender<()>,
    give_back: Receiver<()>,
}

/// To be dropped on the thread that made it, which then gives up its turn.
pub(crate) struct Membership(());

impl LongRecords {
    pub fn new(budget_bytes: usize, threads: usize) -> Self {
        let (take, give_back) = bounded(1);
        Self { most_free_bytes: budget_bytes / BUDGET_PARTS / threads, take, give_back }
    }

    /// Makes this thread take turns. `None` if it does already.
    pub fn join(&self) -> Option<Membership> {
        JOINED.with_borrow_mut(|joined| {
            joined.is_none().then(|| {
                *joined = Some((self.clone(), false));
                Membership(())
            })
        })
    }

    /// Waits for the turn, if this thread takes turns and a record of this size needs it.
    pub fn wait_for_turn(record_bytes: usize) {
        JOINED.with_borrow_mut(|joined| {
            if let Some((turns, has_turn @ false)) = joined
                && record_bytes > turns.most_free_bytes
            {
                turns.take.send(()).expect("both ends are kept");
                *has_turn = true;
            }
        });
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        if let Some((turns, true)) = JOINED.take() {
            let _ = turns.give_back.try_recv();
        }
    }
}
