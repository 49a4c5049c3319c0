//! Rust threads in a Mutex and a Condvar, whose futex calls look alike, and one that computes.
use std::sync::{Condvar, Mutex};
use std::thread::Builder;

static TAKEN: Mutex<u64> = Mutex::new(0);

#[inline(never)]
fn want_mutex() {
    *TAKEN.lock().unwrap() += 1;
}

#[inline(never)]
fn await_signal() {
    let (mutex, signal) = (Mutex::new(()), Condvar::new());
    // Two notifications bring its futex word to the value of a contended Mutex.
    signal.notify_all();
    signal.notify_all();
    let mut guard = mutex.lock().unwrap();
    loop {
        guard = signal.wait(guard).unwrap();
    }
}

#[inline(never)]
fn compute() {
    let mut sum = 0u64;
    loop {
        unsafe { std::ptr::write_volatile(&mut sum, sum.wrapping_add(1)) };
    }
}

fn main() {
    let _held = TAKEN.lock().unwrap();
    let threads: [(&str, fn()); 3] =
        [("mutex", want_mutex), ("condvar", await_signal), ("compute", compute)];
    for (name, work) in threads {
        Builder::new().name(name.into()).spawn(work).unwrap();
    }
    println!("ready");
    std::io::stdin().read_line(&mut String::new()).unwrap();
}
