using GpuMetrics;

using var context = new Context();
using var source = new Source(context, "simulated"); // Leave the name out for every real source.
foreach (MetricInfo metric in source.GetMetrics().Take(2)) Console.WriteLine($"{metric.Uri} [{metric.Unit}]");

using var sampler = new Sampler(source, "device.power", TimeSpan.FromMilliseconds(10));
using Reader samples = sampler.CreateReader();
sampler.Start();
using Batch? first = samples.Wait(TimeSpan.FromSeconds(5));
Console.WriteLine($"{first?.Rows[0]["device.power"]} W");

using var session = new CommandSession(context, "simulated:triangles");
using var timeline = new Timeline(context);
using var capture = new Capture(context, "game.gpum");
capture.Add(session);
capture.Add(timeline);

var update = new EventName("update");
for (ulong frame = 0; frame < 3; frame++)
{
    using var zone = new Zone(update);
    Events.Value("bodies", 100);
    using Recorder recorder = session.BeginRecorder();
    using (recorder.Scope("shadows")) { /* Record commands. */ }
    recorder.End();
    session.Submit(recorder);
    session.EndFrame(frame);
}
session.Wait(TimeSpan.FromSeconds(5));
capture.Finish();

using var file = new CaptureReader(context, "game.gpum");
using var stats = new Stats(context);
foreach (Batch batch in file.Drain().Where(batch => batch.Stream.Kind == StreamKind.Session))
{
    foreach (Row row in batch.Rows) Console.WriteLine($"{row.Frame} {row.Name}: {row["simulated:triangles"]}");
    stats.Add(batch);
}
foreach (SnapshotEntry entry in stats.TakeSnapshot()!.Entries)
    Console.WriteLine($"{entry.Name}: {entry.Summaries[0].Median}");
file.Export(ExportFormat.Perfetto, "game.pftrace");
