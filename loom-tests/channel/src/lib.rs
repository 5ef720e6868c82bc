//! The part of crossbeam-channel that the shipped source uses, on locks that loom can see.
//!
//! Loom's own channel will not do: it fails any model that sends to a receiver that has gone.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{RecvError, SendError};

use loom::sync::{Condvar, Mutex};

struct Queue<T> {
    messages: VecDeque<T>,
    /// Neither end has been dropped.
    connected: bool,
}

struct Channel<T> {
    queue: Mutex<Queue<T>>,
    changed: Condvar,
}

/// The sending end.
pub struct Sender<T>(End<T>);

/// The receiving end.
pub struct Receiver<T>(End<T>);

struct End<T>(Arc<Channel<T>>);

/// A channel that holds any number of messages.
pub fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
    let queue = Mutex::new(Queue { messages: VecDeque::new(), connected: true });
    let channel = Arc::new(Channel { queue, changed: Condvar::new() });
    (Sender(End(channel.clone())), Receiver(End(channel)))
}

impl<T> Sender<T> {
    /// Queues `message`, or gives it back if the receiver has gone.
    pub fn send(&self, message: T) -> Result<(), SendError<T>> {
        let End(channel) = &self.0;
        let mut queue = channel.queue.lock().unwrap();
        if !queue.connected {
            return Err(SendError(message));
        }
        queue.messages.push_back(message);
        channel.changed.notify_one();
        Ok(())
    }
}

impl<T> Receiver<T> {
    /// Waits for a message. It fails once there are none and the sender has gone.
    pub fn recv(&self) -> Result<T, RecvError> {
        let End(channel) = &self.0;
        let mut queue = channel.queue.lock().unwrap();
        while queue.messages.is_empty() && queue.connected {
            queue = channel.changed.wait(queue).unwrap();
        }
        queue.messages.pop_front().ok_or(RecvError)
    }
}

impl<T> Drop for End<T> {
    fn drop(&mut self) {
        self.0.queue.lock().unwrap().connected = false;
        self.0.changed.notify_one();
    }
}
