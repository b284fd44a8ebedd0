using System;
using System.IO;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Sends the library's bytes to a path, or to the stream that a callback holds.</summary>
    internal static unsafe class Output
    {
        private static readonly IntPtr Writer = Callback.Pointer<gpum_write_callback>(Write);

        public static gpum_output To(byte* path, Callback? stream) => stream is null
            ? new gpum_output { path = path }
            : new gpum_output { write = Writer, user_data = stream.Token };

        [MonoPInvokeCallback(typeof(gpum_write_callback))]
        private static int Write(void* token, void* bytes, ulong size)
        {
            try
            {
                Stream stream = Callback.Target<Stream>(token);
                stream.Write(new ReadOnlySpan<byte>(bytes, checked((int)size)));
                // The library gathers its output itself. What it counts as written must not wait in another buffer.
                stream.Flush();
                return 0;
            }
            catch (Exception exception)
            {
                Callback.Fail(token, exception);
                return 1;
            }
        }
    }
}
