using System;
using System.Runtime.InteropServices;
using System.Text;

namespace GpuMetrics
{
    internal static unsafe class Utf8
    {
        public static string Decode(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text) ?? "";

        public static int Capacity(string text) => Encoding.UTF8.GetByteCount(text) + 1;

        /// <summary>Writes the text and a terminator into a buffer that has its <see cref="Capacity"/>.</summary>
        public static void Encode(string text, Span<byte> buffer)
        {
            RequireNoNul(text);
            buffer[Encoding.UTF8.GetBytes(text, buffer)] = 0;
        }

        public static void RequireNoNul(string text)
        {
            if (text.Contains('\0'))
                throw new ArgumentException("The text has a NUL character, at which the library would cut it short.");
        }
    }
}
