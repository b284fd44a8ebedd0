using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using static GpuMetrics.Tests.Helpers;

namespace GpuMetrics.Tests
{
    internal static class SessionTests
    {
        private const string AndTwice = Triangles + ", twice=" + Triangles + "*2";

        public static void NamesOfAnyLengthComeBack() => With(Triangles, (context, session, reader) =>
        {
            string[] names = Enumerable.Range(254, 5).Select(length => new string('n', length))
                .Concat(new[] { "a", "ab", "🙂", new string('é', 300) }).ToArray();
            session.Frame(0, recorder =>
            {
                foreach (string name in names) recorder.Scope(name).End();
                recorder.Scope(context.InternName("interned")).End();
                recorder.Scope(new ReadOnlySpan<byte>(new byte[] { 0xC3, 0xA9, 0x21 }, 0, 2)).End();
            });
            Expect.Items($"{string.Join(" ", names)} interned é frame", reader.Rows(row => row.Name));
        });

        public static void ThreadsOverfillTheNameCache() => With(Triangles, (context, session, reader) =>
        {
            string[] names = Enumerable.Range(0, 6000).Select(i => $"pass {i} é").ToArray();
            Recorder[] recorders = Enumerable.Range(0, 4).Select(_ => session.BeginRecorder()).ToArray();
            Parallel.ForEach(recorders, recorder =>
            {
                foreach (string name in names) recorder.Scope(name).End();
                recorder.End();
            });
            session.Submit(recorders, 0, "main");
            session.Frame(0, recorder => { });
            Expect.Items($"{string.Join(" ", Enumerable.Repeat(string.Join(" ", names), 4))} frame",
                reader.Rows(row => row.Name));
        });

        public static void ThreadsShareAQueue() => With(Triangles, (context, session, reader) =>
        {
            Thread[] threads = Enumerable.Range(0, 4).Select(_ => new Thread(() =>
            {
                for (int i = 0; i < 500; i++) session.Work(0, recorder => recorder.Scope("job").End());
            })).ToArray();
            Array.ForEach(threads, thread => thread.Start());
            Array.ForEach(threads, thread => thread.Join());
            Expect.True(session.Wait(Patience));
            Expect.Items(string.Join(" ", Enumerable.Range(0, 2000)), reader.Rows(row => row.Submit));
        });

        public static void RowsAndSpansAgree() => With($"{Triangles}, cpu.duration", (context, session, reader) =>
        {
            session.Frame(7, recorder =>
            {
                using Scope outer = recorder.Scope("outer");
                recorder.ShareTimestamp();
                recorder.Scope("inner", Boundary.Draw, tag: 5).End();
            });
            using Batch batch = reader.Wait(Patience)!;
            Row row = batch.FindRow(7, Boundary.Draw, 0)!.Value;
            T At<T>(ReadOnlySpan<T> column) => column.ToArray()[row.Index];
            Expect.Equal(("inner", "main", 5ul, batch.Rows[0].Id), (row.Name, row.Queue, row.Tag, row.Parent));
            Expect.Equal((row.Frame, row.Submit, row.Id, row.Parent, row.Tag),
                (At(batch.Frames), At(batch.Submits), At(batch.Ids), At(batch.Parents), At(batch.Tags)));
            Expect.Equal((row.Boundary, row.BoundaryIndex, row.Flags),
                (At(batch.Boundaries), (int)At(batch.BoundaryIndices), At(batch.Flags)));
            Expect.Equal((null, null, long.MinValue, long.MinValue),
                (row.StartNs, row.EndNs, At(batch.StartNs), At(batch.EndNs)));
            Expect.Equal(("inner", batch.Rows[0].Path), batch.GetPathTree()[(int)At(batch.Paths)]);
            Expect.Equal("main", batch.GetQueueNames()[(int)At(batch.Queues)]);
            Expect.Equal(row.Submit, batch.GetSubmitRecords().Single().Submit);
            Expect.Equal((7ul, null), batch.GetCompletedFrames().Select(frame => (frame.Frame, frame.BusyNs)).Single());
            var doubles = new double[batch.RowCount];
            batch.ReadDoubles(0, doubles);
            Expect.Equal((row[Triangles].AsUInt64, Status.Valid, row[0].AsDouble),
                (At(batch.Values(0)), At(batch.Statuses(0)), doubles[row.Index]));

            Expect.Equal(null, batch.FindRow(8, Boundary.Draw, 0));
            Expect.Throws<ArgumentOutOfRangeException>(() => _ = batch.Values(2));
            Expect.Throws<ArgumentOutOfRangeException>(() => _ = batch.Rows[batch.RowCount]);
            Expect.Throws<KeyNotFoundException>(() => _ = row["other"]);
            Expect.Throws<ArgumentException>(() => batch.ReadDoubles(0, new double[1]));
            batch.Dispose();
            Expect.Throws<ObjectDisposedException>(() => _ = row.Name);
            Expect.Throws<ObjectDisposedException>(() => _ = batch.Frames.Length);
        });

        public static void ScopesCanBeReservedHiddenAndSkipped() => With(Triangles, (context, session, reader) =>
        {
            ScopeId whole = session.ReserveScope("whole");
            session.Frame(0, recorder =>
            {
                recorder.Scope(whole).End();
                recorder.Scope("child", parent: whole).End();
                using (Scope hidden = recorder.Scope("hidden")) hidden.Hide();
                recorder.Pause();
                recorder.Scope("skipped").End();
                recorder.Resume();
            });
            session.Pause();
            session.Frame(1, "skipped");
            session.Resume();
            session.Frame(Session.NoFrame, "warming up");
            Expect.Items("child whole frame frame", reader.Rows(row => row.Name));
        });

        public static void AMisusedScopeThrowsOnlyIfAsked() => With(Triangles, (context, session, reader) =>
        {
            Recorder recorder = session.BeginRecorder();
            Scope outer = recorder.Scope("outer");
            _ = recorder.Scope("inner");
            outer.Dispose();
            Expect.Contains("'inner' is still open", Library.LastError?.Message);
            Expect.Throws<GpuMetricsException>(outer.End);
            recorder.Release();
            recorder.Scope("late").Dispose();
            Expect.Contains("stale", Library.LastError?.Message);
            Expect.Fails(Result.ErrorInvalidParameter, default(Recorder).End);
        });

        public static void DisposingIsQuietWhereThereIsNothingToEnd() => With(Triangles, (context, session, reader) =>
            Expect.Equal(null, OnOtherThread(() =>
            {
                using (Recorder recorder = session.BeginRecorder())
                {
                    default(Scope).Dispose();
                    recorder.End();
                    session.Submit(recorder);
                }
                default(Recorder).Dispose();
                return Library.LastError;
            })));

        public static void AnExceptionReleasesARecorder()
        {
            using var context = new Context();
            using var session = new CommandSession(context, Triangles, maxScopes: 128);
            using Reader reader = session.CreateReader();
            for (int i = 0; i < 10; i++)
            {
                Expect.Throws<FormatException>(() =>
                {
                    using Recorder recorder = session.BeginRecorder();
                    using Scope scope = recorder.Scope("failed");
                    throw new FormatException();
                });
            }
            session.Frame(0, "kept");
            Expect.Items("kept frame", reader.Rows(row => row.Name));
        }

        public static void ANegativeArgumentIsNamed() => With(Triangles, (context, session, reader) =>
            Expect.Items("maxRows windowFrames bufferBytes keep timeout", new Action[]
            {
                () => session.CreateReader(-1),
                () => _ = new Stats(context, -1),
                () => _ = new Timeline(context, bufferBytes: -1),
                () => _ = new Capture(context, TimeSpan.FromSeconds(-1)),
                () => session.Wait(TimeSpan.FromSeconds(-1)),
            }.Select(call => Expect.Throws<ArgumentOutOfRangeException>(call).ParamName)));

        public static void AValueTakesAFormat()
        {
            var tenth = new Value((ulong)BitConverter.SingleToInt32Bits(0.1f), Storage.F32, Status.Valid);
            var count = new Value(1234567, Storage.U64, Status.Valid);
            Expect.Equal("0.1 0.100 1,234,567 not_collected",
                FormattableString.Invariant($"{tenth} {tenth:F3} {count:N0} {default(Value):F3}"));
            Expect.Equal("0,10", tenth.ToString("F2", new NumberFormatInfo { NumberDecimalSeparator = "," }));
        }

        public static void AReplayGivesEveryMetricInOneRow()
        {
            using var context = new Context();
            using var session = new CommandSession(context, Triangles, PassMode.Replay);
            using Reader reader = session.CreateReader();
            session.Select($"simulated:render/cycles, {Triangles}, simulated:pixels");
            Expect.Equal((2, 2), (session.GetPlan().Passes.Count, session.GetInfo().PassCount));
            for (int pass = 0; pass < 2; pass++)
            {
                session.BeginPass(0, pass);
                session.Work(0, recorder => recorder.Scope("draw").End());
                Expect.Equal(Result.Success, session.EndPass(Timeout.InfiniteTimeSpan));
            }
            Expect.Equal((true, true, true), reader.Rows(row => (row[0].IsValid, row[1].IsValid, row[2].IsValid))[0]);
        }

        public static void StatisticsRenameAndSummarise() => With(AndTwice, (context, session, reader) =>
        {
            using var stats = new Stats(context, windowFrames: 3,
                rename: name => name.StartsWith("pass", StringComparison.Ordinal) ? "päss" : null);
            Expect.Equal((null, null), (stats.TakeSnapshot(), stats.GetSeries(0, 0)));
            for (ulong frame = 0; frame < 4; frame++) session.Frame(frame, $"pass {frame}");
            Collect();
            foreach (Batch batch in reader.Drain()) stats.Add(batch);
            Snapshot snapshot = stats.TakeSnapshot()!;
            Series series = stats.GetSeries(1, 0)!;
            Expect.Items("1 1 1", stats.GetSeries(1, Series.Calls)!.Values);
            stats.Dispose();
            Expect.Items("frame/0/1 päss/1/1",
                snapshot.Entries.Select(entry => $"{entry.Name}/{entry.Depth}/{entry.Calls}"));
            Expect.Equal((3ul, 3, "twice"), (snapshot.Frame.Frame, snapshot.FrameCount, snapshot.Columns[1].Name));
            Expect.Items("1 2 3", series.Frames);
            Expect.Items($"{series.Values.Max()} {2 * series.Values.Max()}",
                snapshot.Entries[1].Summaries.Select(summary => summary.Max));
        });

        public static void WhatARenamerThrowsComesOutOfAdd() => With(Triangles, (context, session, reader) =>
        {
            using var stats = new Stats(context, rename: name => throw new FormatException());
            session.Frame(0, "scope");
            using Batch batch = reader.Poll()!;
            Expect.Throws<FormatException>(() => stats.Add(batch));
        });

        public static void ASamplerRunsUntilItIsDisposed()
        {
            using var context = new Context();
            using var source = new Source(context, "simulated");
            using var sampler = new Sampler(source, "device.power", TimeSpan.FromMilliseconds(1));
            using Reader reader = sampler.CreateReader();
            Expect.Equal((null, false), (reader.Wait(TimeSpan.FromMilliseconds(1)), reader.IsAtEnd));
            Expect.Throws<ArgumentOutOfRangeException>(() => reader.Wait(TimeSpan.FromSeconds(-2)));
            sampler.Start();
            using Batch batch = reader.Wait(TimeSpan.MaxValue)!;
            Expect.Equal((RowFlags.Sample, true), (batch.Rows[0].Flags, batch.Rows[0]["device.power"].IsValid));
            sampler.Stop();
            Expect.Equal((false, 1_000_000ul, "W"),
                (sampler.GetInfo().IsRunning, sampler.GetInfo().PeriodNs, sampler.GetPlan().Columns[0].Unit));
            sampler.Dispose();
            reader.Rows(row => row.Frame);
            Expect.True(reader.IsAtEnd);
        }

        public static void VendorSessionsSayWhyTheyCannotStart()
        {
            using var context = new Context(new ContextOptions { DisabledSources = "nvidia" });
            Expect.Contains("nvidia.range",
                Expect.Throws<GpuMetricsException>(() => _ = new CudaSession(context)).Message);
            Expect.Fails(Result.ErrorInvalidParameter,
                () => CommandSession.ForLevelZero(context, IntPtr.Zero, IntPtr.Zero));
        }

        public static void RecordingAndSubmittingAllocateNothing() => With(Triangles, (context, session, reader) =>
        {
            ScopeName interned = context.InternName("interned");
            string longName = new('é', 300);
            ulong frame = 0;
            Expect.Equal(0, BytesAllocatedBy(() =>
            {
                Recorder recorder = session.BeginRecorder();
                for (int i = 0; i < 1000; i++)
                {
                    using Scope plain = recorder.Scope("plain");
                    using Scope known = recorder.Scope(interned, Boundary.Draw, tag: 1);
                    using Scope slow = recorder.Scope(longName);
                }
                recorder.End();
                session.Submit(recorder, frame, "queue");
                session.EndFrame(frame++);
            }));
            Expect.True(session.Wait(Patience));
            Expect.Equal(6002, reader.Drain().Sum(batch => batch.RowCount));
            Expect.True(BytesAllocatedBy(() => GC.KeepAlive(new object())) > 0,
                "This runtime does not count allocations.");
        });

        private static void With(string metrics, Action<Context, CommandSession, Reader> test)
        {
            using var context = new Context();
            using var session = new CommandSession(context, metrics);
            using Reader reader = session.CreateReader();
            test(context, session, reader);
        }
    }
}
