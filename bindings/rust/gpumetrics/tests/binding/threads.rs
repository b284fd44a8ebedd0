//! Which types may cross threads. These are checked at compile time; `rejected.md` has the programs that must not build.

use super::*;
use std::thread;

macro_rules! has {
    ($bound:path: $($type:ty),*) => {
        const _: () = {
            const fn check<T: $bound>() {}
            $(check::<$type>();)*
        };
    };
}

// With the trait, both implementations apply and `_` cannot be inferred.
macro_rules! lacks {
    ($bound:path: $($type:ty),*) => {
        const _: fn() = || {
            trait Ambiguous<Which> {
                fn check() {}
            }
            impl<T> Ambiguous<()> for T {}
            impl<T: $bound> Ambiguous<u8> for T {}
            $(<$type as Ambiguous<_>>::check();)*
        };
    };
}

macro_rules! shared {
    ($($type:ty),*) => {
        has!(Send: $($type),*);
        has!(Sync: $($type),*);
    };
}

macro_rules! one_at_a_time {
    ($($type:ty),*) => {
        has!(Send: $($type),*);
        lacks!(Sync: $($type),*);
    };
}

type VulkanSession = Session<gpumetrics::vulkan::Vulkan>;

shared!(Context, Source, Selection, Plan, Sampler, Reader, Batch, Row, Stats, Snapshot, Timeline, Capture, CaptureFile);
shared!(Session, VulkanSession, Session<level_zero::LevelZero>, Error, Name, EventName, ReservedScope);
one_at_a_time!(Recorder, DeferredRecorder, gpumetrics::vulkan::Recorder);
one_at_a_time!(Session<gpumetrics::opengl::OpenGl>, Session<cuda::Cuda>);
lacks!(Send: Scope, Zone);
lacks!(Sync: Scope, Zone);
// Either would let a recorder be used from two places, or a snapshot give two series at once.
lacks!(Clone: Recorder, DeferredRecorder, Snapshot);
lacks!(std::ops::DerefMut: DeferredRecorder);

#[test]
fn threads_share_a_session_and_a_queue() -> Result<()> {
    let session = session(&Context::new()?, "cpu.duration")?;
    let reader = session.reader()?;
    thread::scope(|threads| {
        for tag in 1..=4 {
            let (session, first) = (&session, session.begin_recorder().unwrap());
            threads.spawn(move || {
                for mut recorder in [first].into_iter().chain((1..200).map(|_| session.begin_recorder().unwrap())) {
                    drop(recorder.scope_with(c"work", ScopeDesc { tag, ..Default::default() }).unwrap());
                    recorder.end().unwrap();
                    session.submit("queue", 0, [&mut recorder]).unwrap();
                }
            });
        }
    });
    session.end_frame(0)?;
    assert!(session.wait(PATIENCE)?);
    assert_eq!(rows(&reader, |row| row.tag()).iter().sum::<u64>(), 200 * (1 + 2 + 3 + 4));
    Ok(())
}

#[test]
fn an_instance_can_be_read_while_another_handle_removes_it() -> Result<()> {
    let child = Source::named(&Context::new()?, "simulated")?;
    let composite = Source::composite(&[&child])?;
    let name = "long enough to be on the heap ".repeat(4);
    let desc = InstanceDesc { name: Some(&name), ..Default::default() };
    thread::scope(|threads| {
        let churn =
            threads.spawn(|| (0..2000).try_for_each(|_| child.remove_instance(child.instantiate(0, desc)?.uri)));
        while !churn.is_finished() {
            assert!(composite.instances()?.iter().all(|instance| instance.name == name));
        }
        churn.join().unwrap()
    })
}
