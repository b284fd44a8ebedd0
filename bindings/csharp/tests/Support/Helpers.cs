using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;

namespace GpuMetrics.Tests
{
    internal static class Helpers
    {
        public const string Triangles = "simulated:triangles";
        public static readonly TimeSpan Patience = TimeSpan.FromSeconds(30);

        public static void Frame(this CommandSession session, ulong frame, Action<Recorder> record)
        {
            session.Work(frame, record);
            session.EndFrame(frame);
            Expect.True(session.Wait(Patience));
        }

        public static void Work(this CommandSession session, ulong frame, Action<Recorder> record)
        {
            Recorder recorder = session.BeginRecorder();
            record(recorder);
            recorder.End();
            session.Submit(recorder, frame, "main");
        }

        public static void Frame(this CommandSession session, ulong frame, string scope) =>
            session.Frame(frame, recorder => recorder.Scope(scope).End());

        public static List<T> Rows<T>(this Reader reader, Func<Row, T> read) =>
            reader.Drain().SelectMany(batch => batch.Rows).Select(read).ToList();

        public static List<TimelineEvent> Events(this Reader reader) =>
            reader.Drain().SelectMany(batch => batch.GetEvents()).ToList();

        /// <summary>Mono scans stacks conservatively, so what must become garbage is made on a thread that then
        /// ends.</summary>
        public static T OnOtherThread<T>(Func<T> make)
        {
            T result = default!;
            var thread = new Thread(() => result = make());
            thread.Start();
            thread.Join();
            return result;
        }

        public static void Collect()
        {
            for (int i = 0; i < 3; i++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }

        /// <summary>Of a second run, after one that compiles the code and grows the pools.</summary>
        public static long BytesAllocatedBy(Action action)
        {
            action();
            long before = GC.GetAllocatedBytesForCurrentThread();
            action();
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }
    }
}
