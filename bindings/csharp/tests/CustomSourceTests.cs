using System;
using System.Collections.Generic;
using System.IO;
using System.Text.RegularExpressions;
using static GpuMetrics.Tests.Helpers;

namespace GpuMetrics.Tests
{
    internal static class CustomSourceTests
    {
        public static void AnEngineGivesItsOwnTimesAndCounts()
        {
            using var context = new Context();
            var engine = new Engine();
            context.AddSource(engine);
            using var session = new CommandSession(context, "gpu.duration, engine:draws");
            using Reader reader = session.CreateReader();
            Collect();
            session.Frame(0, recorder =>
            {
                using Scope outer = recorder.Scope("outer");
                engine.Draws += 2;
                using Scope inner = recorder.Scope("inner");
                engine.Draws += 3;
            });
            Expect.Items("outer/50/50/5 inner/30/30/3 frame/50/50/5",
                reader.Rows(row => $"{row.Name}/{row.EndNs - row.StartNs}/{row[0]}/{row[1]}"));
        }

        public static void AReadThatThrowsGivesNoValue()
        {
            using var context = new Context();
            var engine = new Engine { Draws = 4 };
            context.AddSource(engine);
            using var source = new Source(context, "engine");
            Expect.Equal(4ul, source.Read("engine:draws").AsUInt64);
            engine.Draws = 0;
            Expect.Equal((null, true), (source.Read("engine:draws").AsUInt64, engine.Thrown is FormatException));
        }

        public static void AThreadOfTheLibraryTakesTheRuntimesSignals()
        {
            using var context = new Context();
            context.AddSource(new SignalCheck());
            using var source = new Source(context, "signals");
            using var sampler = new Sampler(source, "signals:taken", TimeSpan.FromMilliseconds(1));
            using Reader reader = sampler.CreateReader();
            sampler.Start();
            using Batch batch = reader.Wait(Patience)!;
            Expect.True(batch.Rows[0][0].AsUInt64 == 1, "The library's threads block SIGSEGV or real-time signals.");
        }

        public static void TheCollectorCanStopAThreadOfTheLibrary()
        {
            using var context = new Context();
            context.AddSource(new Engine { Draws = 7 });
            using var source = new Source(context, "engine");
            using var sampler = new Sampler(source, "engine:draws", TimeSpan.FromMilliseconds(0.1));
            using Reader reader = sampler.CreateReader();
            sampler.Start();
            for (int i = 0; i < 20; i++)
            {
                GC.Collect();
                using Batch batch = reader.Wait(Patience)!;
                Expect.Equal(7ul, batch.Rows[0][0].AsUInt64);
            }
        }

        public static void TheLibraryLetsGoOfASource()
        {
            WeakReference engine = OnOtherThread(() =>
            {
                using var context = new Context();
                var added = new Engine();
                context.AddSource(added);
                Expect.Throws<GpuMetricsException>(() => context.AddSource(added));
                return new WeakReference(added);
            });
            Collect();
            Expect.True(!engine.IsAlive);
        }

        // Without them Mono's next collection would hang, and a null reference in a callback would end the process.
        private static bool TakesRuntimeSignals()
        {
            const ulong SegmentationFault = 1 << 10, RealTime = ulong.MaxValue << 33;
            string status = File.ReadAllText("/proc/thread-self/status");
            ulong blocked = Convert.ToUInt64(Regex.Match(status, @"SigBlk:\s*(\w+)").Groups[1].Value, 16);
            return (blocked & (SegmentationFault | RealTime)) == 0;
        }

        private sealed class SignalCheck : CustomSource, ISampledSource
        {
            public SignalCheck() : base("signals") => Metrics.Add(new CustomMetric("taken"));

            public Result ReadNow(int metric, out ulong value)
            {
                value = TakesRuntimeSignals() ? 1u : 0u;
                return Result.Success;
            }
        }

        /// <summary>Each draw takes one tick, of 10 ns.</summary>
        internal sealed class Engine : CustomSource, IClockSource, IQuerySource, ISampledSource
        {
            private readonly Dictionary<int, ulong> stamps = new(), counts = new();

            public Engine() : base("engine")
            {
                Groups.Add(new CustomGroup("all"));
                Metrics.Add(new CustomMetric("draws") { Kind = Kind.Count, Aggregation = Aggregation.Sum });
            }

            public ulong Draws { get; set; }

            public Exception? Thrown { get; private set; }

            public int TimestampBits => 64;

            public double TimestampPeriodNs => 10;

            public bool Nests => false;

            public bool IsOnHost => false;

            public void WriteTimestamp(IntPtr commands, int slot) => stamps[slot] = 1000 + Draws;

            public void BeginQuery(IntPtr commands, int slot, ReadOnlySpan<int> metrics) => counts[slot] = Draws;

            public void EndQuery(IntPtr commands, int slot, ReadOnlySpan<int> metrics) =>
                counts[slot] = Draws - counts[slot];

            public Result ReadTimestamps(int firstSlot, Span<ulong> ticks)
            {
                for (int i = 0; i < ticks.Length; i++) ticks[i] = stamps[firstSlot + i];
                return Result.Success;
            }

            public Result ReadQuery(int slot, ReadOnlySpan<int> metrics, Span<ulong> values) =>
                Give(counts[slot], out values[0]);

            public Result ReadClock(out ulong ticks) => Give(1000 + Draws, out ticks);

            public Result ReadNow(int metric, out ulong value) =>
                Give(Draws > 0 ? Draws : throw new FormatException(), out value);

            protected override void OnException(Exception exception) => Thrown = exception;

            private static Result Give(ulong value, out ulong destination)
            {
                destination = value;
                return Result.Success;
            }
        }
    }
}
