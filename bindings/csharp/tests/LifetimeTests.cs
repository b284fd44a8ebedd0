using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Threading.Tasks;
using GpuMetrics.Native;
using static GpuMetrics.Tests.Helpers;

namespace GpuMetrics.Tests
{
    internal static class LifetimeTests
    {
        private static readonly MethodInfo Finaliser = typeof(object).GetMethod("Finalize",
            BindingFlags.NonPublic | BindingFlags.Instance);

        public static void ObjectsEndInAnyOrderOnAnyThread()
        {
            var random = new Random(1);
            for (int round = 0; round < 60; round++)
            {
                Handle[] all = OneOfEach().OrderBy(_ => random.Next()).ToArray();
                if (round % 3 == 0) Array.ForEach(all, each => each.Dispose());
                else if (round % 3 == 1) Array.ForEach(all, Finalise);
                else Parallel.ForEach(all.Concat(all), each => each.Dispose());
                Expect.Items("", all.Where(each => each.IsAlive));
            }
        }

        public static void TheFinaliserThreadFreesEverything()
        {
            for (int round = 0; round < 5; round++)
            {
                ulong[] ids = OnOtherThread(() => OneOfEach().Select(each => each.Id).ToArray());
                Collect();
                Expect.Items("", ids.Where(id => Api.gpum_handle_is_alive(id) != 0));
            }
        }

        public static void WhatIsInUseIsNotFinalised()
        {
            (Recorder recorder, Reader reader) = OnOtherThread(() =>
            {
                var sampler = new Sampler(new Source(new Context(), "simulated"), "device.power",
                    TimeSpan.FromMilliseconds(1));
                Reader samples = sampler.CreateReader();
                sampler.Start();
                return (new CommandSession(new Context(), Triangles).BeginRecorder(), samples);
            });
            Collect();
            recorder.Scope("scope").End();
            reader.Rows(row => row.Frame);
            using (reader) using (Batch? next = reader.Wait(Patience)) Expect.True(next is not null);
            Collect();
        }

        public static void ABatchThatGaveSpansIsFinalised()
        {
            using var context = new Context();
            using var session = new CommandSession(context, Triangles);
            using Reader reader = session.CreateReader();
            session.Frame(7, "scope");
            ulong id = OnOtherThread(() => reader.Poll() is Batch batch && batch.Frames.Length > 0 ? batch.Id : 0);
            Collect();
            Expect.Equal((true, 0u), (id != 0, Api.gpum_handle_is_alive(id)));

            session.Frame(8, "scope");
            ReadOnlySpan<ulong> frames;
            using (Batch batch = reader.Poll()!) frames = batch.Frames;
            session.Frame(9, "scope");
            Expect.Items("8 8", frames.ToArray());
        }

        public static void BatchesThatPileUpBringOnACollection()
        {
            // Mono's collector takes no account of native memory.
            if (Type.GetType("Mono.Runtime") is not null) return;
            using var context = new Context();
            using var session = new CommandSession(context, Triangles);
            using Reader reader = session.CreateReader();
            Collect();
            ulong first = 0;
            for (ulong frame = 0; frame == 0 || Api.gpum_handle_is_alive(first) != 0; frame++)
            {
                Expect.True(frame < 200, "A million rows are held.");
                session.Frame(frame, recorder =>
                {
                    for (int i = 0; i < 5000; i++) recorder.Scope("scope").End();
                });
                while (reader.Poll() is Batch batch) first = first == 0 ? batch.Id : first;
                GC.WaitForPendingFinalizers();
            }
        }

        public static void DisposingDuringAReadOnlyThrows()
        {
            using var context = new Context();
            for (int round = 0; round < 50; round++)
            {
                var source = new Source(context, "simulated");
                Task disposal = Task.Run(source.Dispose);
                Expect.Throws<ObjectDisposedException>(() =>
                {
                    while (true) Expect.Contains("simulated:", source.GetMetric(0).Uri);
                });
                disposal.Wait();
            }
        }

        public static void DisposingAProducerEndsAWait()
        {
            using var context = new Context();
            var session = new CommandSession(context, Triangles);
            Reader reader = session.CreateReader();
            Task<Batch?> waiting = Task.Run(() => reader.Wait(Patience));
            Expect.True(!waiting.Wait(50));
            session.Dispose();
            Expect.Equal((null, true), (waiting.Result, reader.IsAtEnd));
            reader.Dispose();
            Expect.Throws<ObjectDisposedException>(() => reader.Poll());
        }

        public static void AForkedChildCanEndWhatItInherited()
        {
            foreach (Action<Handle> end in new Action<Handle>[] { each => each.Dispose(), Finalise })
            {
                // The child has none of the runtime's threads, so its code is compiled first and no collection is due.
                Handle[] rehearsal = OneOfEach();
                Expect.Equal(rehearsal.Length, CountAliveAndEnd(rehearsal, end));
                Marshal.PrelinkAll(typeof(LifetimeTests));
                Handle[] all = OneOfEach();
                Collect();
                int child = fork();
                if (child == 0)
                {
                    _ = alarm(20);
                    Exit(40 + CountAliveAndEnd(all, end));
                }
                Expect.Equal((child, 40 << 8), (waitpid(child, out int status, 0), status));
                Expect.Equal(all.Length, CountAliveAndEnd(all, end));
            }
        }

        public static void CallsFreeTheirNativeMemory()
        {
            using var context = new Context();
            using var process = new Source(context, "process");
            string large = new(' ', 1 << 20);
            ulong? before = process.Read("process.resident_memory").AsUInt64;
            for (int i = 0; i < 200; i++) Expect.Throws<ArgumentException>(() => process.Prepare(large, "\0"));
            Expect.True(process.Read("process.resident_memory").AsUInt64 < before + (50 << 20));
        }

        /// <summary>The library's threads go on calling back while the runtime shuts down.</summary>
        internal static int ExitWithEverythingRunning()
        {
            Handle[] all = OneOfEach();
            Context context = all.OfType<Context>().Single();
            context.AddSource(new CustomSourceTests.Engine { Draws = 1 });
            var sampler = new Sampler(new Source(context, "engine"), "engine:draws", TimeSpan.FromTicks(1000));
            sampler.Start();
            return sampler.CreateReader().Wait(Patience) is not null && all.All(each => each.IsAlive) ? 0 : 1;
        }

        private static Handle[] OneOfEach()
        {
            var context = new Context(new ContextOptions { Log = (level, message) => { }, LogLevel = LogLevel.Debug });
            var source = new Source(context, "simulated");
            var sampler = new Sampler(source, "device.power", TimeSpan.FromMilliseconds(1));
            var session = new CommandSession(context, Triangles);
            var timeline = new Timeline(context);
            var stats = new Stats(context, rename: name => name);
            var capture = new Capture(context, new MemoryStream());
            Producer[] producers = { session, sampler, timeline };
            Reader[] readers = producers.Select(each => each.CreateReader()).ToArray();
            Array.ForEach(producers, capture.Add);
            sampler.Start();
            session.Frame(0, "scope");
            _ = session.BeginRecorder().Scope("left open");
            Events.Mark("mark");
            Batch batch = readers[0].Poll()!;
            stats.Add(batch);
            return new Handle[] { context, source, stats, capture, batch }.Concat(producers).Concat(readers).ToArray();
        }

        private static void Finalise(Handle handle) => Finaliser.Invoke(handle, null);

        private static int CountAliveAndEnd(Handle[] all, Action<Handle> end)
        {
            int alive = all.Count(each => each.IsAlive);
            Array.ForEach(all, end);
            return alive;
        }

        [DllImport("libc.so.6")] private static extern int fork();

        [DllImport("libc.so.6")] private static extern uint alarm(uint seconds);

        [DllImport("libc.so.6")] private static extern int waitpid(int process, out int status, int options);

        [DllImport("libc.so.6", EntryPoint = "_exit")] private static extern void Exit(int status);
    }
}
