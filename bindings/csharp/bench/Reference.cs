using System;
using System.Runtime.InteropServices;
using System.Text;

namespace GpuMetrics.Bench
{
    /// <summary>bench/bindings_reference.h, and the clock.</summary>
    internal static unsafe class Reference
    {
        private const string Library = "bindings_reference", Libc = "libc.so.6";

        public static byte[] Text(string text) => Encoding.UTF8.GetBytes(text + '\0');

        public static IntPtr Function(string name) => dlsym(dlopen(Text($"lib{Library}.so"), 2 /* now */), Text(name));

        public static long ThreadTimeNs()
        {
            long* time = stackalloc long[2];
            clock_gettime(3 /* this thread's CPU time */, time);
            return (time[0] * 1_000_000_000) + time[1];
        }

        [DllImport(Library, EntryPoint = "reference_zones")]
        public static extern void Zones(int count);

        [DllImport(Library, EntryPoint = "reference_scopes")]
        public static extern void Scopes(ulong recorder, int count);

        [DllImport(Library, EntryPoint = "reference_write")]
        public static extern void Write(byte[] path, int rows);

        [DllImport(Library, EntryPoint = "reference_read")]
        public static extern ulong Read(ulong context, byte[] path);

        [DllImport(Libc)]
        private static extern IntPtr dlopen(byte[] name, int flags);

        [DllImport(Libc)]
        private static extern IntPtr dlsym(IntPtr library, byte[] name);

        [DllImport(Libc)]
        private static extern void clock_gettime(int clock, long* time);
    }
}
