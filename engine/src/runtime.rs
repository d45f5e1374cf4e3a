//! What a [`Cluster`](crate::Cluster) needs from whatever drives the state machines.

use std::time::Duration;

use crate::{Error, driver::Driver};

pub(crate) trait Runtime: Send + Sync {
    /// The time since the cluster began to start.
    fn now(&self) -> Duration;

    /// Lends out the driver, then carries out the effects that it asked for.
    fn lend(&self, borrower: &mut dyn FnMut(&mut Driver));

    /// Lets the cluster run until `done` holds, and says whether that was before `until`.
    ///
    /// `done` is asked again after each [`Effect::Notify`](crate::driver::Effect::Notify).
    fn run_until(&self, until: Option<Duration>, done: &mut dyn FnMut(&Driver) -> bool) -> bool;

    /// Accounts for the time that encoding this many bytes took, where time is virtual.
    fn charge_encoding(&self, _bytes: usize) {}

    /// Ends every executor and thread.
    fn stop(&self);
}

impl dyn Runtime {
    pub fn with<T>(&self, action: impl FnOnce(&mut Driver) -> T) -> T {
        let (mut action, mut result) = (Some(action), None);
        self.lend(&mut |driver| result = action.take().map(|action| action(driver)));
        result.expect("a runtime lends the driver once")
    }

    /// Waits for `done`, unless the cluster breaks or the program's deadline passes.
    pub fn wait(&self, done: impl Fn(&Driver) -> bool) -> Result<(), Error> {
        let deadline = self.with(|driver| driver.deadline);
        let mut outcome = Err(Error::TimedOut);
        self.run_until(deadline, &mut |driver| {
            match &driver.broken {
                _ if done(driver) => outcome = Ok(()),
                Some(error) => outcome = Err(error.clone()),
                None => return false,
            }
            true
        });
        outcome
    }
}
