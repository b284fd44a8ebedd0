use super::*;
use std::thread;

type Objects = Vec<Box<dyn Send>>;

/// One of every object, all linked to each other. The batch and its reader come apart, to be checked afterwards.
fn everything() -> Result<(Objects, Batch, Reader)> {
    let context = Context::with(ContextDesc { log: Some(Box::new(|_, text| panic!("{text}"))), ..Default::default() })?;
    let source = Source::named(&context, "simulated")?;
    let sampler = Sampler::new(&source, "device.power", Duration::from_millis(1))?;
    let session = session(&context, "simulated:triangles")?;
    let timeline = Timeline::new(&context, Default::default())?;
    let capture = Capture::to_writer(&context, Vec::new(), Default::default())?;
    let stats = Stats::new(&context, StatsDesc { rename: Some(Box::new(|_| None)), ..Default::default() })?;
    capture.add_sampler(&sampler)?;
    capture.add_session(&session)?;
    capture.add_timeline(&timeline)?;
    sampler.start()?;
    let reader = session.reader()?;
    record_frame(&session, 0, |recorder| drop(recorder.scope(c"kept")))?;
    let batch = reader.wait(PATIENCE)?.unwrap();
    stats.add(&batch)?;
    let unfinished = session.begin_recorder()?;
    std::mem::forget(unfinished.scope(c"never ended"));
    let objects: Objects = vec![
        Box::new(Selection::new(&source, "device.*")?),
        Box::new(session.plan()?),
        Box::new(sampler.reader()?),
        Box::new(timeline.reader()?),
        Box::new(unfinished),
        Box::new(context),
        Box::new(source),
        Box::new(sampler),
        Box::new(session),
        Box::new(timeline),
        Box::new(capture),
        Box::new(stats),
    ];
    Ok((objects, batch, reader))
}

#[test]
fn objects_drop_in_any_order_on_any_thread() -> Result<()> {
    let _turn = timeline_turn();
    let mut random = 1_usize;
    for round in 0..60 {
        let (mut objects, batch, reader) = everything()?;
        thread::scope(|threads| {
            while !objects.is_empty() {
                random = random.wrapping_mul(6364136223846793005).wrapping_add(1);
                let object = objects.swap_remove((random >> 33) % objects.len());
                if round % 2 == 0 { drop(object) } else { drop(threads.spawn(|| drop(object))) }
            }
        });
        assert!(reader.batches().all(|batch| batch.is_ok()) && reader.has_ended());
        drop(reader);
        assert_eq!(batch.rows().next().unwrap().name(), "kept");
    }
    Ok(())
}

#[test]
fn a_recorder_keeps_its_session_until_it_is_used_up() -> Result<()> {
    let mut session = session(&Context::new()?, "cpu.duration")?;
    let reader = session.reader()?;
    let mut recorder = session.begin_recorder()?;
    assert_eq!(session.close(PATIENCE).unwrap_err().kind(), ErrorKind::BUSY);
    assert!(session.submit("queue", 0, [&mut recorder]).unwrap_err().message().contains("has not ended"));
    drop(recorder.scope(c"once"));
    recorder.end()?;
    session.submit("queue", 0, [&mut recorder])?;
    session.close(PATIENCE)?;
    assert_eq!(names(&reader), ["once", "frame"]);
    assert!(recorder.scope_with(c"late", Default::default()).unwrap_err().message().contains("stale"));
    assert_eq!(session.end_frame(1).unwrap_err().kind(), ErrorKind::INVALID_PARAMETER);
    Ok(())
}

#[test]
fn the_child_of_a_fork_drops_what_it_inherits() -> Result<()> {
    unsafe extern "C" {
        fn fork() -> i32;
        fn waitpid(child: i32, status: &mut i32, options: i32) -> i32;
        fn _exit(status: i32) -> !;
    }
    // Other tests' threads may hold a driver's locks.
    if in_own_process("lifetimes::the_child_of_a_fork_drops_what_it_inherits", &[]).is_some() {
        return Ok(());
    }
    let (objects, batch, reader) = everything()?;
    let zone = zone!("across the fork");
    let child = unsafe { fork() };
    if child == 0 {
        drop((zone, objects));
        let is_stale = reader.poll().is_err_and(|error| error.message().contains("fork"));
        let is_readable = batch.rows().next().is_some_and(|row| row.name() == "kept");
        drop((reader, batch));
        unsafe { _exit(if is_stale && is_readable && everything().is_ok() { 0 } else { 1 }) };
    }
    let mut status = -1;
    assert_eq!(unsafe { waitpid(child, &mut status, 0) }, child);
    assert_eq!(status, 0);
    assert!(reader.poll().is_ok());
    Ok(())
}
