//! Sharing out inputs among devices, so that one which fails loses none of them.

use crate::base::error::Result;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

/// The inputs, by their numbers, that no device has finished or taken.
pub struct InputQueue(Mutex<State>);

struct State {
    waiting: VecDeque<usize>,
    /// For each input, the devices that have failed at it.
    tried: Vec<Vec<usize>>,
    /// For each device, whether it has failed in this round.
    is_resting: Vec<bool>,
}

impl InputQueue {
    pub fn new(inputs: usize, devices: usize) -> InputQueue {
        let (waiting, tried) = ((0..inputs).collect(), vec![Vec::new(); inputs]);
        InputQueue(Mutex::new(State { waiting, tried, is_resting: vec![false; devices] }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next input for `device`, unless it has no more to do in this round.
    pub fn draw(&self, device: usize) -> Option<usize> {
        let State { waiting, tried, is_resting } = &mut *self.state();
        let place = waiting.iter().position(|&input| !tried[input].contains(&device))?;
        if is_resting[device] { None } else { waiting.remove(place) }
    }

    /// Leaves the rest of this round to the other devices, if there are any. A broken one fails faster than a
    /// sound one works, and would draw most of the inputs.
    pub fn rest(&self, device: usize) {
        let is_resting = &mut self.state().is_resting;
        is_resting[device] = is_resting.len() > 1;
    }

    /// Takes back an input at which `device` has failed, unless every device has now.
    pub fn hand_back(&self, device: usize, input: usize) -> bool {
        self.rest(device);
        let State { waiting, tried, is_resting } = &mut *self.state();
        tried[input].push(device);
        let has_hope = tried[input].len() < is_resting.len();
        if has_hope {
            waiting.push_front(input);
        }
        has_hope
    }

    /// Runs `work` for each device, side by side, round after round until no input waits. It is to draw inputs
    /// for as long as there are any.
    pub fn run<D: Send>(
        &self,
        devices: &mut [D],
        work: impl Fn(usize, &mut D) -> Result<()> + Sync,
    ) -> Result<()> {
        while !self.state().waiting.is_empty() {
            self.state().is_resting.fill(false);
            thread::scope(|scope| {
                let work = &work;
                let start = |(number, device)| scope.spawn(move || work(number, device));
                let threads: Vec<_> = devices.iter_mut().enumerate().map(start).collect();
                let mut outcomes = threads.into_iter().map(|thread| thread.join());
                outcomes
                    .try_for_each(|outcome| outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The inputs that three devices finish, and those that they give up.
    fn outcomes(fails: fn(usize, usize) -> bool) -> [Vec<usize>; 2] {
        let (queue, outcomes) = (InputQueue::new(20, 3), Mutex::new([Vec::new(), Vec::new()]));
        let work = |device, _: &mut ()| {
            while let Some(input) = queue.draw(device) {
                let has_failed = fails(device, input);
                if !has_failed || !queue.hand_back(device, input) {
                    outcomes.lock().unwrap()[usize::from(has_failed)].push(input);
                }
            }
            Ok(())
        };
        queue.run(&mut [(); 3], work).unwrap();
        let mut outcomes = outcomes.into_inner().unwrap();
        outcomes.iter_mut().for_each(|inputs| inputs.sort());
        outcomes
    }

    #[test]
    fn an_input_is_given_up_only_when_every_device_has_failed_at_it() {
        let all = Vec::from_iter(0..20);
        assert_eq!(outcomes(|device, _| device != 1), [all.clone(), vec![]]);
        assert_eq!(outcomes(|device, input| input % 3 != device), [all.clone(), vec![]]);
        assert_eq!(outcomes(|_, input| input == 0), [all[1..].to_vec(), vec![0]]);
        assert_eq!(outcomes(|_, _| true), [vec![], all]);
    }
}
