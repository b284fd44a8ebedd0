using System;
using System.Runtime.InteropServices;

namespace GpuMetrics.Tests
{
    /// <summary>A current OpenGL context with a small buffer and no window.</summary>
    internal sealed class Gl : IDisposable
    {
        private const string Egl = "libEGL.so.1";
        private const int None = 0x3038;
        private readonly IntPtr display = eglGetPlatformDisplay(0x31DD /* surfaceless */, IntPtr.Zero, IntPtr.Zero);
        private readonly OfInt begin;
        private readonly OfPoint vertex;
        private readonly OfNothing end;

        public Gl()
        {
            int[] wanted = { 0x3033 /* surface */, 1 /* pbuffer */, 0x3040 /* renderable */, 8 /* GL */, None };
            int[] size = { 0x3057, 16, 0x3056, 16, None };
            Expect.True(eglInitialize(display, out _, out _) && eglBindAPI(0x30A2 /* GL */), "EGL did not start.");
            Expect.True(eglChooseConfig(display, wanted, out IntPtr config, 1, out _));
            IntPtr surface = eglCreatePbufferSurface(display, config, size);
            Expect.True(eglMakeCurrent(display, surface, surface,
                eglCreateContext(display, config, IntPtr.Zero, IntPtr.Zero)));
            (begin, vertex, end) = (Load<OfInt>("glBegin"), Load<OfPoint>("glVertex2f"), Load<OfNothing>("glEnd"));
        }

        private delegate void OfInt(int value);

        private delegate void OfPoint(float x, float y);

        private delegate void OfNothing();

        public static IntPtr GetProcAddress(string name) =>
            eglGetProcAddress(System.Text.Encoding.ASCII.GetBytes(name + '\0'));

        /// <summary>Each covers all 256 pixels.</summary>
        public void DrawTriangles(int count)
        {
            begin(4 /* triangles */);
            for (int i = 0; i < count; i++)
            {
                vertex(-1, -1);
                vertex(3, -1);
                vertex(-1, 3);
            }
            end();
        }

        public void Dispose() =>
            Expect.True(eglMakeCurrent(display, IntPtr.Zero, IntPtr.Zero, IntPtr.Zero) && eglTerminate(display));

        private static T Load<T>(string name) => Marshal.GetDelegateForFunctionPointer<T>(GetProcAddress(name));

        [DllImport(Egl)]
        private static extern IntPtr eglGetProcAddress(byte[] name);

        [DllImport(Egl)]
        private static extern IntPtr eglGetPlatformDisplay(int platform, IntPtr native, IntPtr attributes);

        [DllImport(Egl)]
        private static extern bool eglInitialize(IntPtr display, out int major, out int minor);

        [DllImport(Egl)]
        private static extern bool eglBindAPI(int api);

        [DllImport(Egl)]
        private static extern bool eglChooseConfig(IntPtr display, int[] wanted, out IntPtr config,
            int capacity, out int count);

        [DllImport(Egl)]
        private static extern IntPtr eglCreatePbufferSurface(IntPtr display, IntPtr config, int[] attributes);

        [DllImport(Egl)]
        private static extern IntPtr eglCreateContext(IntPtr display, IntPtr config, IntPtr shared,
            IntPtr attributes);

        [DllImport(Egl)]
        private static extern bool eglMakeCurrent(IntPtr display, IntPtr draw, IntPtr read, IntPtr context);

        [DllImport(Egl)]
        private static extern bool eglTerminate(IntPtr display);
    }
}
