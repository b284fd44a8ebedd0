using System;
using System.Linq;
using static GpuMetrics.Tests.Helpers;

namespace GpuMetrics.Tests
{
    internal static class GlTests
    {
        public static void TrianglesAreCounted()
        {
            using var gl = new Gl();
            using var context = new Context();
            using var session = new GlSession(context, Gl.GetProcAddress, new GlSessionOptions
            {
                Metrics = "gpu.duration, pipeline.input_vertices, pipeline.samples_passed",
                Flags = GlFlags.Count,
            });
            using Reader reader = session.CreateReader();

            using (session.Recorder.Scope("scene"))
            {
                gl.DrawTriangles(2);
                using (session.Recorder.Scope("shadows")) gl.DrawTriangles(5);
            }
            session.EndFrame(0);

            Expect.True(session.Wait(Patience));
            Expect.Items("scene/True/21/1792 shadows/True/15/1280 frame/True/21/1792",
                reader.Rows(row => $"{row.Name}/{row[0].IsValid}/{row[1]}/{row[2]}"));
            Collect();
            using Source source = session.CreateSource();
            Expect.Equal("", source.Select("pipeline.input_vertices").Single().UnsupportedReason);
        }

        public static void ScopesOnANativeLoaderAllocateNothing()
        {
            using var gl = new Gl();
            using var context = new Context();
            using var session = new GlSession(context, Gl.GetProcAddress("eglGetProcAddress"));
            using Reader reader = session.CreateReader();
            ulong frame = 0;
            Expect.Equal(0, BytesAllocatedBy(() =>
            {
                session.Recorder.SetOwnQueries(Queries.Occlusion);
                for (int i = 0; i < 50; i++) session.Recorder.Scope("scope").Dispose();
                session.EndFrame(frame++);
            }));
            session.Finish(Patience);
            Expect.Equal(102, reader.Rows(row => row[0]).Count(value => value.IsValid));
        }

        public static void ALoaderThatThrowsIsAnError()
        {
            using var gl = new Gl();
            using var context = new Context();
            Expect.Contains("glGetString", Expect.Throws<GpuMetricsException>(() =>
                _ = new GlSession(context, name => throw new FormatException())).Message);
        }
    }
}
