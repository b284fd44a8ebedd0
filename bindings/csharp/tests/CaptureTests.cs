using System;
using System.IO;
using System.Text;
using System.Threading;
using static GpuMetrics.Tests.Helpers;

namespace GpuMetrics.Tests
{
    internal static class CaptureTests
    {
        public static void ACaptureGoesThroughMemory()
        {
            using var context = new Context();
            byte[] bytes = Written(context);
            using var reader = new CaptureReader(context, bytes);
            Expect.Items("scène frame", reader.Rows(row => row.Name));
            Expect.Equal((true, false, bytes.Length, bytes.Length),
                (reader.IsAtEnd, reader.IsCutShort, reader.Size, reader.BytesRead));

            using var cut = new CaptureReader(context, bytes.AsSpan(0, bytes.Length - 1));
            Expect.True(!cut.Export(ExportFormat.Csv, Stream.Null));
            Expect.Fails(Result.ErrorBadFile, () => _ = new CaptureReader(context, new byte[100]));
            Expect.Fails(Result.ErrorBadFile, () => _ = new CaptureReader(context, Array.Empty<byte>()));
        }

        public static void AFlightRecorderSavesBatchesThatItWasGiven()
        {
            using var context = new Context();
            using var reader = new CaptureReader(context, Written(context));
            using var recorder = new Capture(context, TimeSpan.FromMinutes(1));
            foreach (Batch batch in reader.Drain()) recorder.Add(batch);
            using var saved = new MemoryStream();
            recorder.Save(saved);
            Expect.Equal(Result.Success, recorder.GetInfo().Error);
            using var again = new CaptureReader(context, saved.ToArray());
            Expect.Items("scène frame", again.Rows(row => row.Name));
        }

        public static void AnExportReportsAndCanBeCancelled()
        {
            using var context = new Context();
            using var reader = new CaptureReader(context, Written(context));
            using var text = new MemoryStream();
            double done = 0;
            Expect.True(reader.Export(ExportFormat.Jsonl, text, fraction => done = fraction));
            Expect.Contains("\"scène\"", Encoding.UTF8.GetString(text.ToArray()));
            Expect.True(done is > 0 and <= 1);

            using var cancellation = new CancellationTokenSource();
            Expect.Throws<OperationCanceledException>(() =>
                reader.Export(ExportFormat.Csv, text, _ => cancellation.Cancel(), cancellation.Token));
        }

        public static void WhatAStreamThrowsIsTheInnerException()
        {
            using var context = new Context();
            using var stream = new MemoryStream();
            using var capture = new Capture(context, stream);
            stream.Dispose();
            GpuMetricsException failure = Expect.Throws<GpuMetricsException>(capture.Finish);
            Expect.True(failure.InnerException is ObjectDisposedException);
            Expect.Contains(failure.InnerException!.Message, failure.Message);
            Expect.True(capture.IsClosed && !capture.IsAlive);
        }

        public static void FlushingACaptureFlushesItsStream()
        {
            using var context = new Context();
            using var session = new CommandSession(context, Triangles);
            using var stream = new MemoryStream();
            using var capture = new Capture(context, new BufferedStream(stream, 1 << 20));
            capture.Add(session);
            session.Frame(0, "crash");
            capture.Flush();
            using var reader = new CaptureReader(context, stream.ToArray());
            Expect.Items("crash frame", reader.Rows(row => row.Name));
        }

        public static void ACaptureIsNotFinalisedWhileItsSessionIsInUse()
        {
            using var context = new Context();
            using var session = new CommandSession(context, Triangles);
            using var stream = new MemoryStream();
            WeakReference<Capture> forgotten = OnOtherThread(() =>
            {
                var made = new Capture(context, stream);
                made.Add(session);
                return new WeakReference<Capture>(made);
            });
            Collect();
            session.Frame(0, "later");
            Expect.True(forgotten.TryGetTarget(out Capture capture));
            capture.Finish();
            using var reader = new CaptureReader(context, stream.ToArray());
            Expect.Items("later frame", reader.Rows(row => row.Name));
        }

        public static void ACaptureLetsGoOfDisposedSessions()
        {
            using var context = new Context();
            using var capture = new Capture(context, TimeSpan.FromSeconds(1));
            WeakReference AddOne()
            {
                using var session = new CommandSession(context, Triangles);
                capture.Add(session);
                return new WeakReference(session);
            }
            WeakReference first = OnOtherThread(AddOne);
            AddOne();
            Collect();
            Expect.True(!first.IsAlive);
        }

        private static byte[] Written(Context context)
        {
            using var stream = new MemoryStream();
            using var session = new CommandSession(context, Triangles);
            using var capture = new Capture(context, stream, new CaptureOptions { Codec = Codec.Dense });
            capture.Add(session);
            Collect();
            session.Frame(0, "scène");
            capture.Finish();
            return stream.ToArray();
        }
    }
}
