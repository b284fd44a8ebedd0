use super::*;

fn events(reader: &Reader) -> Vec<String> {
    let describe = |event: Event| format!("{} {}", event.name, event.kind);
    reader.batches().flat_map(|batch| batch.unwrap().events().map(describe).collect::<Vec<_>>()).collect()
}

#[test]
fn macros_follow_the_timeline() -> Result<()> {
    let _turn = timeline_turn();
    let mut evaluations = 0;
    let mut work = || {
        let mut zone = zone!("first");
        value_i64!("count", {
            evaluations += 1;
            evaluations
        });
        zone.next(EventName::new("second").unwrap());
    };
    work();
    let timeline = Timeline::new(&Context::new()?, Default::default())?;
    assert_eq!(Timeline::new(&Context::new()?, Default::default()).unwrap_err().kind(), ErrorKind::BUSY);
    let reader = timeline.reader()?;
    work();
    timeline.pause()?;
    work();
    assert!(timeline.info()?.is_paused);
    timeline.flush()?;
    let [begin, end] = [EventKind::ZONE_BEGIN, EventKind::ZONE_END];
    let expected = format!("first {begin}, count i64, first {end}, second {begin}, second {end}");
    assert_eq!((events(&reader).join(", "), evaluations), (expected, 1));
    Ok(())
}

#[test]
fn zones_that_do_not_nest_harm_nothing() -> Result<()> {
    let _turn = timeline_turn();
    let (context, name) = (Context::new()?, EventName::new("stray")?);
    let first = Timeline::new(&context, Default::default())?;
    let survivors: Vec<_> = (0..5000).map(|_| name.zone()).collect();
    drop(first);
    let timeline = Timeline::new(&context, TimelineDesc { buffer_bytes: 1 << 20, ..Default::default() })?;
    let reader = timeline.reader()?;
    drop(survivors);
    for _ in 0..100_000 {
        name.record(Record::ZoneEnd, Default::default())?;
    }
    timeline.flush()?;
    events(&reader);
    let desc = EventDesc { time_ns: Some(now_ns() + 1000), context_id: u64::MAX };
    assert_eq!(
        name.record(Record::Buffer { bytes: &[], version: 1, span: Duration::from_nanos(5) }, desc)?,
        Outcome::SUCCESS
    );
    timeline.flush()?;
    let batch = reader.batches().last().unwrap()?;
    let event = batch.events().last().unwrap();
    assert_eq!(
        (Some(event.time_ns), event.start_ns, event.context_id),
        (desc.time_ns, Some(event.time_ns - 5), u64::MAX)
    );
    assert_eq!(event.payload, Payload::Buffer { bytes: &[], version: 1 });
    assert_eq!((batch.row_count(), batch.columns().len(), batch.stream().kind), (0, 0, StreamKind::TIMELINE));
    Ok(())
}
