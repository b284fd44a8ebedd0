use super::*;

const TWO_PASSES: &str = "simulated:render/cycles, simulated:triangles, simulated:pixels";

#[test]
fn a_value_that_was_not_measured_is_never_zero() -> Result<()> {
    let session = session(&Context::new()?, TWO_PASSES)?;
    let reader = session.reader()?;
    record_frame(&session, 0, |recorder| drop(recorder.scope(c"a")))?;
    let batch = reader.wait(PATIENCE)?.unwrap();
    let row = batch.find_row(0, Boundary::REGION, 0)?;
    let column = row.values().position(|value| value.get() == Err(Status::NOT_IN_THIS_PASS)).unwrap();
    let value = row.value(column);
    assert_eq!((value.as_u64(), value.lower_bound()), (None, None));
    assert_eq!(format!("{value:.1}"), Status::NOT_IN_THIS_PASS.name());
    assert!(value.to_f64().is_nan() && batch.to_f64(column)?[0].is_nan());
    assert_eq!(batch.values(column).iter().next(), Some(value));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| batch.values(3))).is_err());
    assert!(batch.to_f64(3).is_err());
    Ok(())
}

#[test]
fn a_replay_measures_every_pass() -> Result<()> {
    let desc = SessionDesc { metrics: Some(TWO_PASSES), pass_mode: PassMode::REPLAY, ..Default::default() };
    let session = Session::new(&Context::new()?, desc)?;
    let reader = session.reader()?;
    for pass in 0..session.info()?.pass_count {
        session.begin_pass(0, pass)?;
        let mut recorder = session.begin_recorder()?;
        drop(recorder.scope(c"a"));
        recorder.end()?;
        session.submit("queue", 0, [&mut recorder])?;
        assert_eq!(session.end_pass(PATIENCE)?, Outcome::SUCCESS);
    }
    assert_eq!(rows(&reader, |row| row.values().all(|value| value.get().is_ok())), [true, true]);
    Ok(())
}

#[test]
fn every_kind_of_label_names_a_scope() -> Result<()> {
    let context = Context::new()?;
    let session = session(&context, "cpu.duration")?;
    let reader = session.reader()?;
    let (interned, whole) = (Name::new(&context, "interned")?, session.reserve_scope(None, "whole")?);
    let [fits, spills] = [255, 256].map(|length| "x".repeat(length));
    record_frame(&session, 0, |recorder| {
        for label in
            [c"c".into(), "cut\0here".into(), Label::from(&fits), Label::from(&spills), interned.into(), whole.into()]
        {
            recorder.scope(label).end().unwrap();
        }
        assert!(recorder.scope_with(&"x".repeat(5000), Default::default()).is_err());
        recorder.scope(c"hidden").hide().unwrap();
        recorder.pause().unwrap();
        drop(recorder.scope(c"skipped"));
        recorder.resume().unwrap();
    })?;
    assert_eq!(names(&reader), ["c", "cut", &fits, &spills, "interned", "whole", "frame"]);
    assert_eq!(session.info()?.dropped_scopes, 1);
    Ok(())
}

#[test]
fn rows_and_slices_describe_the_tree() -> Result<()> {
    let session = session(&Context::new()?, "cpu.duration")?;
    let reader = session.reader()?;
    record_frame(&session, 7, |recorder| {
        let parent = Some(recorder.scope(c"outer").id());
        drop(recorder.scope_with(c"adopted", ScopeDesc { parent, ..Default::default() }).unwrap());
    })?;
    let batch = reader.wait(PATIENCE)?.unwrap();
    let [outer, adopted, frame] = batch.rows().collect::<Vec<_>>()[..] else { panic!("{batch:?}") };
    assert_eq!(batch.parents(), [frame.id(), outer.id(), 0]);
    assert_eq!(batch.boundaries(), [Boundary::REGION, Boundary::REGION, Boundary::FRAME]);
    assert_eq!((adopted.submit(), frame.submit()), (Some(0), None));
    assert_eq!(batch.path_names().nth(adopted.path() as usize), Some("adopted"));
    assert_eq!(batch.path_parents()[adopted.path() as usize], outer.path());
    assert_eq!(batch.queue_names().nth(outer.queue().unwrap() as usize), Some("queue"));
    assert_eq!(batch.submit_records().len(), 1);
    let completed = batch.completed_frames().next().unwrap();
    assert_eq!((completed.frame, completed.row_count, completed.busy_ns), (7, 3, None));
    Ok(())
}

#[test]
fn scopes_that_end_out_of_order_are_reported() -> Result<()> {
    let session = session(&Context::new()?, "cpu.duration")?;
    let error = record_frame(&session, 0, |recorder| {
        let (outer, _inner) = (recorder.scope(c"outer"), recorder.scope(c"inner"));
        assert!(outer.end().unwrap_err().message().contains("reverse order"));
    });
    assert!(error.unwrap_err().message().contains("'outer' was open"));
    Ok(())
}

#[test]
fn statistics_rename_and_summarize() -> Result<()> {
    let context = Context::new()?;
    let session = session(&context, "simulated:triangles")?;
    let reader = session.reader()?;
    let rename: Rename = Box::new(|name| Some(name.split_once(' ')?.0.to_owned()));
    let mut stats = Stats::new(&context, StatsDesc { window_frames: 3, rename: Some(rename), ..Default::default() })?;
    assert!(stats.snapshot()?.is_none());
    let mut values = Vec::new();
    for frame in 0..5 {
        record_frame(&session, frame, |recorder| drop(recorder.scope(&format!("tile {frame}"))))?;
        let batch = reader.wait(PATIENCE)?.unwrap();
        values.push(batch.to_f64(0)?[0]);
        stats.add(&batch)?;
    }
    let mut snapshot = stats.snapshot()?.unwrap();
    let entries: Vec<_> = snapshot.entries().map(|entry| (entry.name, entry.depth, entry.calls)).collect();
    let series = snapshot.series(1, SeriesOf::Column(0))?.unwrap();
    assert_eq!((series.frames, series.values), (&[2, 3, 4][..], &values[2..]));
    assert!(snapshot.series(0, SeriesOf::Column(sys::GPUM_SERIES_CALLS as usize)).is_err());
    assert_eq!(entries, [("frame", 0, 1), ("tile", 1, 1)]);
    assert_eq!(snapshot.summary(1, 0).map(|summary| (summary.count, summary.last)), Some((3, values[4])));
    assert_eq!((snapshot.summary(2, 0), snapshot.summary(0, 1)), (None, None));
    assert_eq!((snapshot.frame().frame, snapshot.frame_count(), snapshot.columns().len()), (4, 3, 1));
    Ok(())
}

#[test]
fn a_slow_reader_counts_what_it_loses() -> Result<()> {
    let sampler = Sampler::new(&Source::named(&Context::new()?, "simulated")?, "device.power", Duration::from_secs(1))?;
    let reader = sampler.reader_with_limit(1)?;
    assert!(reader.wait(Duration::from_millis(1))?.is_none() && !reader.has_ended());
    (0..10).try_for_each(|_| sampler.tick())?;
    let batch = reader.poll()?.unwrap();
    assert_eq!(batch.dropped_rows() + batch.row_count() as u64, 10);
    assert_eq!(batch.flags(), [RowFlags::SAMPLE]);
    let info = sampler.info()?;
    assert_eq!((info.samples, info.period, info.is_running), (10, Duration::from_secs(1), false));
    Ok(())
}
