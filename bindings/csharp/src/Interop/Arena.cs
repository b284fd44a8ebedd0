using System;
using System.Runtime.InteropServices;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Native memory for one call's strings and arrays. It makes no garbage.</summary>
    internal unsafe ref struct Arena
    {
        // Each block starts with a pointer to the one before.
        private const int HeaderSize = 8;
        private IntPtr last;

        public T* Array<T>(int count) where T : unmanaged
        {
            IntPtr block = Marshal.AllocHGlobal(checked(HeaderSize + (count * sizeof(T))));
            *(IntPtr*)block = last;
            last = block;
            return (T*)(block + HeaderSize);
        }

        public byte* Text(string? text)
        {
            if (text is null) return null;
            int capacity = Utf8.Capacity(text);
            byte* bytes = Array<byte>(capacity);
            Utf8.Encode(text, new Span<byte>(bytes, capacity));
            return bytes;
        }

        public gpum_recorder* Recorders(ReadOnlySpan<Recorder> recorders)
        {
            gpum_recorder* raw = Array<gpum_recorder>(recorders.Length);
            for (int i = 0; i < recorders.Length; i++) raw[i] = recorders.Indexable()[i].Raw;
            return raw;
        }

        public void Dispose()
        {
            while (last != IntPtr.Zero)
            {
                IntPtr block = last;
                last = *(IntPtr*)block;
                Marshal.FreeHGlobal(block);
            }
        }
    }
}
