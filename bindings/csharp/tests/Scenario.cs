using System.Globalization;
using System.Linq;
using static System.Console;

namespace GpuMetrics.Tests
{
    /// <summary>tests/bindings/scenario.c, with the same output.</summary>
    internal static class Scenario
    {
        private const string Utilization = "simulated:shader.active_cycles?disaggregation=2&normalize=utilization";
        private const string Counters = "simulated:render/cycles, simulated:triangles, simulated:pixels";

        public static int Run(string verb, string path)
        {
            CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
            using var context = new Context();
            if (verb == "write") WriteCapture(context, path);
            else ReadCapture(context, path);
            return 0;
        }

        private static string Text(Value value) =>
            value.IsValid && value.Storage is Storage.F32 or Storage.F64 ? $"{value.AsDouble:F3}" : value.ToString();

        private static void Print(Reader reader)
        {
            foreach (Batch batch in reader.Drain())
            {
                foreach (Row row in batch.Rows)
                {
                    Write($"{batch.Stream.Kind.Name()} frame {row.Frame} '{row.Name}' ");
                    Write($"{row.Boundary.Name()} tag {row.Tag}");
                    WriteLine(string.Concat(batch.Columns.Select((column, i) => $" {column.Name}={Text(row[i])}")));
                }
                foreach (TimelineEvent each in batch.GetEvents())
                {
                    Write($"event {each.Kind.Name()} '{each.Name}' on '{each.Track.Name}' context {each.ContextId}");
                    if (each.Kind is EventKind.I64 or EventKind.F64) Write($" = {Text(each.Value)}");
                    if (each.Kind is EventKind.Buffer)
                        Write($" version {each.Version} bytes {string.Join(' ', each.Data.ToArray())}");
                    WriteLine();
                }
            }
        }

        private static void List(Source source)
        {
            foreach ((MetricInfo metric, int i) in source.GetMetrics().Select((metric, i) => (metric, i)))
            {
                string group = source.GetGroup(metric.Group!.Value).Symbol;
                string value = Text(source.Read(i));
                WriteLine($"metric {metric.Uri} in {group}, {metric.Storage.Name()} [{metric.Unit}] = {value}");
            }
            GpuMetricsException error = Expect.Throws<GpuMetricsException>(() => source.FindMetric("simulated:pixles"));
            WriteLine($"error {error.Result.Name()}: {error.Message}");
        }

        private static void Instantiate(Source source)
        {
            int prototype = source.FindPrototype("simulated:shader.active_cycles");
            foreach (OptionInfo option in source.GetOptions(prototype))
            {
                OptionRange range = option.Ranges[0];
                WriteLine($"option {option.Symbol}, {option.Type.Name()}, {range.Min} to {range.Max}");
            }
            OptionValue[] options = { new(OptionType.Disaggregation, 2), new(OptionType.NormalizeUtilization) };
            source.Instantiate(prototype, options, name: "Unit 2, busy");
            source.Prepare();
            InstanceInfo instance = source.GetInstances()[0];
            WriteLine($"instance {instance.Uri} '{instance.Name}' is metric {instance.Metric}");
        }

        private static void PrintPlan(Plan plan)
        {
            for (int i = 0; i < plan.Passes.Count; i++)
                WriteLine($"pass {i} {string.Join(' ', plan.Passes[i].Select(metric => metric.Uri))}");
            foreach (Conflict conflict in plan.Conflicts) WriteLine($"conflict {conflict.Reason}");
        }

        private static void Sample(Source source, Capture capture)
        {
            using var sampler = new Sampler(source, $"device.power, simulated:voltage_offset, {Utilization}");
            using Reader reader = sampler.CreateReader();
            capture.Add(sampler);
            sampler.Tick();
            sampler.Tick();
            Print(reader);
        }

        private static void RecordScopes(Context context, Capture capture)
        {
            using var session = new CommandSession(context, Counters);
            using Reader reader = session.CreateReader();
            capture.Add(session);
            for (ulong frame = 0; frame < 2; frame++)
            {
                Recorder recorder = session.BeginRecorder();
                using (recorder.Scope("scène 场景")) recorder.Scope("draw", Boundary.Draw, ulong.MaxValue - 1).End();
                recorder.End();
                session.Submit(recorder, frame);
                session.EndFrame(frame);
            }
            session.Finish(Helpers.Patience);
            Print(reader);
        }

        private static void RecordEvents(Context context, Capture capture)
        {
            var timeline = new Timeline(context);
            using Reader reader = timeline.CreateReader();
            capture.Add(timeline);
            Events.SetThreadName("scenario");
            Events.SetThreadContext(9);
            using (new Zone("update"))
            {
                Events.Mark("present");
                Events.Value("least", long.MinValue);
                Events.Value("ratio", 0.625);
            }
            Events.BeginSpan("load", (1UL << 53) + 1).Dispose();
            Events.Buffer("blob", stackalloc byte[] { 0, 255, 7 }, version: 3);
            timeline.Dispose();
            Print(reader);
        }

        private static void WriteCapture(Context context, string path)
        {
            using var source = new Source(context, new SourceOptions { Name = "simulated", ExtraGroups = true });
            List(source);
            Instantiate(source);
            PrintPlan(source.Plan(Counters));

            using var capture = new Capture(context, path, new CaptureOptions { Properties = { ["build"] = "42 β" } });
            // Each flush keeps the streams in this order in the file.
            Sample(source, capture);
            capture.Flush();
            RecordScopes(context, capture);
            capture.Flush();
            RecordEvents(context, capture);
            capture.Finish();
        }

        private static void ReadCapture(Context context, string path)
        {
            using var reader = new CaptureReader(context, path);
            WriteLine($"build {reader.GetProperties()["build"]}");
            Print(reader);
        }
    }
}
