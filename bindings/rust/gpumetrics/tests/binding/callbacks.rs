use super::*;
use gpumetrics::custom::{self, Query, Unread};
use std::cell::OnceCell;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

fn logging(log: impl FnMut(LogLevel, &str) + Send + 'static) -> Result<Context> {
    Context::with(ContextDesc { log: Some(Box::new(log)), ..Default::default() })
}

#[test]
fn the_log_is_dropped_with_its_context() -> Result<()> {
    let (sender, messages) = mpsc::channel();
    let context = logging(move |level, text| sender.send((level, text.to_owned())).unwrap())?;
    let source = Source::named(&context, "simulated")?;
    let error = source.find_metric("nothing").unwrap_err();
    drop(context);
    source.find_metric("unheard").unwrap_err();
    assert_eq!(messages.try_recv(), Ok((LogLevel::ERROR, error.to_string())));
    assert_eq!(messages.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    Ok(())
}

#[test]
fn a_callback_cannot_reenter_the_library() -> Result<()> {
    thread_local!(static RECORDER: OnceCell<DeferredRecorder> = const { OnceCell::new() });
    let (sender, seen) = mpsc::channel();
    let own_context = Arc::new(Mutex::new(None::<Context>));
    let taken = own_context.clone();
    let context = logging(move |_, _| {
        drop(taken.lock().unwrap().take());
        RECORDER.with(|recorder| drop(recorder.get().unwrap().scope(c"smuggled")));
        sender.send(Context::new().unwrap_err()).unwrap();
        panic!("and a panic stops here");
    })?;
    let session = session(&context, "cpu.duration")?;
    *own_context.lock().unwrap() = Some(context);
    RECORDER.with(|recorder| {
        let recorder = recorder.get_or_init(|| session.begin_recorder().unwrap());
        assert!(recorder.scope_with(c"bad", ScopeDesc { boundary: Boundary::FRAME, ..Default::default() }).is_err());
        recorder.scope(c"good").end()
    })?;
    assert_eq!(seen.try_recv().unwrap().message(), "A callback must not call the library.");
    Ok(())
}

struct FullDisk;

impl Write for FullDisk {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(io::Error::other("the disk is full"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn writers_take_captures_and_exports() -> Result<()> {
    let context = Context::new()?;
    let session = session(&context, "cpu.duration")?;
    let (mut pipe, writer) = io::pipe().unwrap();
    let streamed = Capture::to_writer(&context, io::BufWriter::new(writer), Default::default())?;
    let flight = Capture::flight_recorder(&context, PATIENCE, 0, CaptureDesc { codec: Codec::DENSE, properties: &[] })?;
    let reader = session.reader()?;
    flight.add_session(&session)?;
    record_frame(&session, 0, |recorder| drop(recorder.scope(c"hitch")))?;
    streamed.add_batch(&reader.wait(PATIENCE)?.unwrap())?;
    assert_eq!(streamed.info()?.error, None);
    streamed.close()?;
    let (mut piped, mut saved) = (Vec::new(), Vec::new());
    io::copy(&mut pipe, &mut piped).unwrap();
    flight.save(Output::Writer(&mut saved))?;

    for bytes in [piped, saved] {
        let file = CaptureFile::from_bytes(&context, &bytes)?;
        assert_eq!(names(&file), ["hitch", "frame"]);
        assert!(file.has_ended() && !file.info()?.is_cut_short);
        let mut json = Vec::new();
        assert_eq!(file.export(ExportFormat::JSONL, Output::Writer(&mut json))?, Outcome::SUCCESS);
        assert!(String::from_utf8(json).unwrap().contains("hitch"));
        let error = file.export(ExportFormat::CSV, Output::Writer(&mut FullDisk)).unwrap_err();
        assert!(error.message().ends_with("the disk is full"), "{error}");
        assert!(
            file.export_with_progress(ExportFormat::CSV, Output::Writer(&mut io::sink()), |_| ControlFlow::Break(()))
                .is_err()
        );
    }
    let failed = Capture::to_writer(&context, FullDisk, Default::default()).and_then(Capture::close).unwrap_err();
    assert!(failed.message().ends_with("the disk is full"), "{failed}");
    Ok(())
}

/// Each timestamp is 10 ticks after the last, and each query counts what its recorder was begun for.
struct Engine {
    clock: AtomicU64,
    slots: Arc<[AtomicU64; 256]>,
}

impl custom::Source for Engine {
    fn write_timestamp(&self, _: usize, slot: u32) {
        self.slots[slot as usize].store(self.clock.fetch_add(10, SeqCst), SeqCst);
    }

    fn read_timestamps(&self, first_slot: u32, ticks: &mut [u64]) -> Result<(), Unread> {
        ticks.iter_mut().zip(&self.slots[first_slot as usize..]).for_each(|(tick, slot)| *tick = slot.load(SeqCst));
        Ok(())
    }

    fn end_query(&self, commands: usize, query: Query) {
        self.slots[query.slot as usize].store(commands as u64, SeqCst);
    }

    fn read_query(&self, query: Query, values: &mut [u64]) -> Result<(), Unread> {
        self.read_timestamps(query.slot, values)
    }

    fn read_now(&self, metric: u32) -> Result<Number, Unread> {
        if metric == 0 { Ok(Number::U64((1 << 53) + 1)) } else { panic!("a panic drops the value") }
    }
}

#[test]
fn a_source_of_your_own_measures_and_is_dropped() -> Result<()> {
    let slots = Arc::new([const { AtomicU64::new(0) }; 256]);
    let engine = || Engine { clock: AtomicU64::new(10), slots: slots.clone() };
    let metric = |key| custom::Metric { key, aggregation: Aggregation::SUM, ..Default::default() };
    let desc = custom::SourceDesc {
        name: "engine",
        slot_count: 256,
        timestamps: Some(custom::Timestamps { period_ns: 2.0, ..Default::default() }),
        metrics: &[metric("draws"), metric("broken")],
        measures_scopes: true,
        measures_time: true,
        ..Default::default()
    };
    {
        let context = Context::new()?;
        assert!(context.add_source(custom::SourceDesc { name: "bad name", ..desc }, engine()).is_err());
        context.add_source(desc, engine())?;
        let source = Source::named(&context, "engine")?;
        assert_eq!(source.read(source.find_metric("engine:draws")?)?.as_u64(), Some((1 << 53) + 1));
        assert_eq!(source.read(source.find_metric("engine:broken")?)?.status(), Status::DROPPED);

        let session = session(&context, "gpu.duration, engine:draws")?;
        let reader = session.reader()?;
        let mut recorder = session.begin_recorder_for(42)?;
        drop(recorder.scope(c"scene"));
        recorder.end()?;
        session.submit("queue", 0, [&mut recorder])?;
        assert!(session.wait(PATIENCE)?);
        assert_eq!(table(&reader), ["scene 20 42"]);
        assert_eq!(Arc::strong_count(&slots), 2);
    }
    assert_eq!(Arc::strong_count(&slots), 1);
    Ok(())
}

#[test]
fn a_sampled_number_is_converted_to_its_storage() -> Result<()> {
    const CASES: [(Number, Storage, &str); 10] = [
        (Number::U64(5), Storage::F64, "5"),
        (Number::F64(1.5), Storage::F32, "1.5"),
        (Number::F32(2.5), Storage::F64, "2.5"),
        (Number::F64(3.0), Storage::U64, "3"),
        (Number::F64(-4.0), Storage::I64, "-4"),
        (Number::U64(1), Storage::BOOL, "1"),
        (Number::F64(1.5), Storage::U64, "dropped"),
        (Number::F64(f64::NAN), Storage::U64, "dropped"),
        (Number::I64(-2), Storage::U64, "dropped"),
        (Number::U64(1 << 32), Storage::U32, "dropped"),
    ];
    struct Gauges;
    impl custom::Source for Gauges {
        fn read_now(&self, metric: u32) -> Result<Number, Unread> {
            Ok(CASES[metric as usize].0)
        }
    }
    let keys: [_; CASES.len()] = std::array::from_fn(|index| format!("gauge{index}"));
    let metrics: [_; CASES.len()] = std::array::from_fn(|index| custom::Metric {
        key: &keys[index],
        storage: CASES[index].1,
        ..Default::default()
    });
    let context = Context::new()?;
    let desc = custom::SourceDesc { name: "gauges", metrics: &metrics, measures_time: true, ..Default::default() };
    context.add_source(desc, Gauges)?;
    let source = Source::named(&context, "gauges")?;
    for (key, (number, storage, expected)) in keys.iter().zip(CASES) {
        let value = source.read(source.find_metric(&format!("gauges:{key}"))?)?;
        assert_eq!(value.to_string(), expected, "{number:?} as {storage}");
    }
    Ok(())
}

#[test]
fn flushing_a_capture_flushes_its_writer() -> Result<()> {
    let context = Context::new()?;
    let session = session(&context, "cpu.duration")?;
    let path = format!("{}/flushed-{}.gpum", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let writer = io::BufWriter::with_capacity(1 << 20, std::fs::File::create(&path).unwrap());
    let capture = Capture::to_writer(&context, writer, Default::default())?;
    capture.add_session(&session)?;
    record_frame(&session, 0, |recorder| drop(recorder.scope(c"before a crash")))?;
    capture.flush()?;
    let file = CaptureFile::open(&context, &path);
    std::fs::remove_file(path).unwrap();
    assert_eq!(names(&*file?), ["before a crash", "frame"]);
    Ok(())
}
