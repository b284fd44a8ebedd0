using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;

namespace GpuMetrics.Bench
{
    /// <summary>Times the binding in turns with C, as medians of the thread's CPU time.</summary>
    internal static class Program
    {
        private const int PerFrame = 1000, Rows = 1_000_000;
        private const double Allowed = 1.5;
        private static readonly EventName ZoneName = new("zone");
        private static readonly List<Figure> Figures = new();
        private static readonly bool IsMono = Type.GetType("Mono.Runtime") is not null;

        private static int Main(string[] args)
        {
            string format = args.Length == 0 ? "table" : args.Length == 2 && args[0] == "--format" ? args[1] : "";
            if (format is not ("table" or "json"))
            {
                Console.Error.WriteLine("Usage: bench [--format table|json]");
                return 2;
            }
            CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
            using var context = new Context();
            MeasureZones(context);
            MeasureScopes(context);
            MeasureReading(context);
            if (format == "json") Console.WriteLine($"[\n{string.Join(",\n", Figures.Select(Json))}\n]");
            else PrintTable();
            return 0;
        }

        private static void MeasureZones(Context context)
        {
            using var timeline = new Timeline(context);
            Compare("Zone", "ns/zone", PerFrame, () => Reference.Zones(PerFrame), () =>
            {
                for (int i = 0; i < PerFrame; i++) InZone();
            }, untimed: timeline.Flush);
            if (timeline.GetInfo().DroppedEvents > 0) throw new InvalidOperationException("Zones were dropped.");
        }

        private static void MeasureScopes(Context context)
        {
            var options = new GlSessionOptions
            {
                GetCurrentContext = Reference.Function("reference_gl_get_current_context"),
            };
            using var session = new GlSession(context, Reference.Function("reference_gl_get_proc_address"), options);
            using Reader reader = session.CreateReader();
            Recorder recorder = session.Recorder;
            ulong frame = 0;
            Action inC = () => Reference.Scopes(recorder.Id, PerFrame), inCSharp = () =>
            {
                for (int i = 0; i < PerFrame; i++) InScope(recorder);
            };
            Action collect = () =>
            {
                session.EndFrame(frame++);
                while (reader.Poll() is Batch batch) batch.Dispose();
            };
            Compare("GL scope, record + collect", "ns/scope", PerFrame, inC + collect, inCSharp + collect);
            Compare("GL scope, record only", "ns/scope", PerFrame, inC, inCSharp, untimed: collect, hasTarget: false);
            if (Library.LastError is Exception error) throw error;
        }

        private static void MeasureReading(Context context)
        {
            string path = Path.GetTempFileName();
            try
            {
                Reference.Write(Reference.Text(path), Rows);
                ulong inC = 0, inCSharp = 1;
                Compare("Reading a million rows", "ms", 1e6,
                    () => inC = Reference.Read(context.Id, Reference.Text(path)), () => inCSharp = Sum(context, path));
                if (inC != inCSharp) throw new InvalidOperationException($"C read {inC}, and C# {inCSharp}.");
            }
            finally
            {
                File.Delete(path);
            }
        }

        // One to a method, so that each pays for the runtime's set-up of native calls, as it would in a program.
        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void InZone()
        {
            using var zone = new Zone(ZoneName);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void InScope(Recorder recorder)
        {
            using Scope scope = recorder.Scope("scope");
        }

        private static ulong Sum(Context context, string path)
        {
            using var reader = new CaptureReader(context, path);
            ulong sum = 0;
            foreach (Batch batch in reader.Drain())
            {
                Span<ulong> values = batch.Values(0).Indexable();
                Span<Status> statuses = batch.Statuses(0).Indexable();
                for (int row = 0; row < values.Length; row++) sum += statuses[row] == Status.Valid ? values[row] : 0;
            }
            return sum;
        }

        private static void Compare(string name, string unit, double divisor, Action inC, Action inCSharp,
            Action? untimed = null, bool hasTarget = true)
        {
            double Time(Action action)
            {
                long start = Reference.ThreadTimeNs();
                action();
                long elapsed = Reference.ThreadTimeNs() - start;
                untimed?.Invoke();
                return elapsed / divisor;
            }

            // The first half lets the runtime finish optimising.
            static double LateMedian(IEnumerable<double> times) =>
                times.Skip(times.Count() / 2).OrderBy(time => time).ElementAt(times.Count() / 4);

            var pairs = new List<(double C, double CSharp)>();
            for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < 2 || pairs.Count < 20;)
                pairs.Add((Time(inC), Time(inCSharp)));
            double c = LateMedian(pairs.Select(pair => pair.C)), value = LateMedian(pairs.Select(pair => pair.CSharp));
            name += IsMono ? ", C# on Mono" : ", C# on .NET";
            double? target = hasTarget ? Allowed * c : null;
            Figures.Add(new() { Name = name, Unit = unit, Value = value, C = c, Target = target });
        }

        private static void PrintTable()
        {
            Console.WriteLine($"{"",-52} {"C#",7} {"C",7} {"of C",6} {"target",6}");
            foreach (Figure row in Figures)
            {
                Console.Write($"{$"{row.Name}, {row.Unit}",-52} {row.Value,7:F1} {row.C,7:F1} ");
                Console.WriteLine($"{row.Value / row.C,6:F2} {row.Target / row.C,6:F2}");
            }
        }

        private static string Json(Figure row)
        {
            string met = row.Target is null ? "null" : row.Value <= row.Target ? "true" : "false";
            return $"  {{\"name\": \"{row.Name}\", \"value\": {row.Value}, \"unit\": \"{row.Unit}\", " +
                $"\"floor\": {row.C}, \"peer\": null, \"target\": {(object?)row.Target ?? "null"}, \"met\": {met}}}";
        }

        private sealed class Figure
        {
            public string Name = "", Unit = "";
            public double Value, C;
            public double? Target;
        }
    }
}
