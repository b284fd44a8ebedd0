//! A tour of the crate that needs no GPU, with the same output as `tests/bindings/scenario.c`.
//! `scenario write FILE` lists, instantiates, plans, samples and records into a capture. `scenario read FILE` prints one.

use gpumetrics::*;
use std::time::Duration;

const UTILIZATION: &str = "simulated:shader.active_cycles?disaggregation=2&normalize=utilization";
const COUNTERS: &str = "simulated:render/cycles, simulated:triangles, simulated:pixels";

fn print_rows(batch: &Batch) {
    for row in batch.rows() {
        print!("{} frame {} '{}' {} tag {}", batch.stream().kind, row.frame(), row.name(), row.boundary(), row.tag());
        for (column, value) in batch.columns().zip(row.values()) {
            print!(" {}={value:.3}", column.name);
        }
        println!();
    }
}

fn print_events(batch: &Batch) {
    let tracks: Vec<Track> = batch.tracks().collect();
    for event in batch.events() {
        print!("event {} '{}' on '{}' context {}", event.kind, event.name, tracks[event.track].name, event.context_id);
        match event.payload {
            Payload::I64(value) => print!(" = {value}"),
            Payload::F64(value) => print!(" = {value:.3}"),
            Payload::Buffer { bytes, version } => {
                print!(" version {version} bytes");
                bytes.iter().for_each(|byte| print!(" {byte}"));
            }
            _ => {}
        }
        println!();
    }
}

fn drain(reader: &Reader) -> Result<()> {
    for batch in reader.batches() {
        let batch = batch?;
        print_rows(&batch);
        print_events(&batch);
    }
    Ok(())
}

fn list(source: &Source) -> Result<()> {
    for (index, metric) in (0..).zip(source.metrics()?) {
        let group = source.group(metric.group.expect("a metric has a group"))?;
        let value = source.read(index)?;
        println!("metric {} in {}, {} [{}] = {value:.3}", metric.uri, group.symbol, metric.storage, metric.unit);
    }
    let error = source.find_metric("simulated:pixles").expect_err("the name is misspelt");
    println!("error {}: {error}", error.kind());
    Ok(())
}

fn instantiate(source: &Source) -> Result<()> {
    let prototype = source.find_prototype("simulated:shader.active_cycles")?;
    for option in source.options(prototype)? {
        println!(
            "option {}, {}, {} to {}",
            option.symbol, option.option_type, option.ranges[0].min, option.ranges[0].max
        );
    }
    let options =
        &[OptionValue::new(OptionType::DISAGGREGATION, 2), OptionValue::new(OptionType::NORMALIZE_UTILIZATION, 1)];
    source.instantiate(prototype, InstanceDesc { options, name: Some("Unit 2, busy"), ..Default::default() })?;
    source.prepare(None, None)?;
    let instance = &source.instances()?[0];
    println!("instance {} '{}' is metric {}", instance.uri, instance.name, instance.metric.expect("it is prepared"));
    Ok(())
}

fn plan(source: &Source) -> Result<()> {
    let plan = Plan::new(source, COUNTERS, PassMode::ROTATE)?;
    for (index, pass) in plan.passes()?.iter().enumerate() {
        println!("pass {index} {}", pass.iter().map(|metric| metric.uri).collect::<Vec<_>>().join(" "));
    }
    for conflict in plan.conflicts()? {
        println!("conflict {}", conflict.reason);
    }
    Ok(())
}

fn sample(source: &Source, capture: &Capture) -> Result<()> {
    let metrics = format!("device.power, simulated:voltage_offset, {UTILIZATION}");
    let sampler = Sampler::new(source, &metrics, Duration::from_millis(100))?;
    let reader = sampler.reader()?;
    capture.add_sampler(&sampler)?;
    sampler.tick()?;
    sampler.tick()?;
    drain(&reader)
}

fn record_scopes(context: &Context, capture: &Capture) -> Result<()> {
    let mut session = Session::new(context, SessionDesc { metrics: Some(COUNTERS), ..Default::default() })?;
    let reader = session.reader()?;
    capture.add_session(&session)?;
    for frame in 0..2 {
        let mut recorder = session.begin_recorder()?;
        {
            let _scene = recorder.scope("scène 场景");
            let _draw = recorder
                .scope_with(c"draw", ScopeDesc { boundary: Boundary::DRAW, tag: u64::MAX - 1, parent: None })?;
        }
        recorder.end()?;
        session.submit("queue", frame, [&mut recorder])?;
        session.end_frame(frame)?;
    }
    session.close(Duration::MAX)?;
    drain(&reader)
}

fn record_events(context: &Context, capture: &Capture) -> Result<()> {
    let timeline = Timeline::new(context, TimelineDesc::default())?;
    let reader = timeline.reader()?;
    capture.add_timeline(&timeline)?;
    set_thread_name("scenario")?;
    set_thread_context(9);
    {
        let _update = zone!("update");
        mark!("present");
        value_i64!("least", i64::MIN);
        value_f64!("ratio", 0.625);
    }
    for record in [Record::SpanBegin, Record::SpanEnd] {
        EventName::new("load")?.record(record, EventDesc { context_id: (1 << 53) + 1, time_ns: None })?;
    }
    let buffer = Record::Buffer { bytes: &[0, 255, 7], version: 3, span: Duration::ZERO };
    EventName::new("blob")?.record(buffer, EventDesc::default())?;
    drop(timeline);
    drain(&reader)
}

fn write(context: &Context, path: &str) -> Result<()> {
    let source =
        Source::new(context, SourceDesc { name: Some("simulated"), extra_groups: true, ..Default::default() })?;
    list(&source)?;
    instantiate(&source)?;
    plan(&source)?;

    let capture =
        Capture::create(context, path, CaptureDesc { properties: &[("build", "42 β")], ..Default::default() })?;
    // Each flush keeps the streams in this order in the file.
    sample(&source, &capture)?;
    capture.flush()?;
    record_scopes(context, &capture)?;
    capture.flush()?;
    record_events(context, &capture)?;
    capture.close()
}

fn read(context: &Context, path: &str) -> Result<()> {
    let file = CaptureFile::open(context, path)?;
    for property in file.properties()?.iter().filter(|property| property.name == "build") {
        println!("build {}", property.value);
    }
    drain(&file)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    match &std::env::args().collect::<Vec<_>>()[1..] {
        [command, path] if command == "write" => Ok(write(&Context::new()?, path)?),
        [command, path] if command == "read" => Ok(read(&Context::new()?, path)?),
        _ => Err("Usage: scenario write|read FILE".into()),
    }
}
