using System;
using System.Runtime.InteropServices;

namespace GpuMetrics
{
    internal static class Spans
    {
        /// <summary>Debian's Mono has ReadOnlySpan's indexer under another signature than .NET Standard's, but not
        /// Span's.</summary>
        public static Span<T> Indexable<T>(this ReadOnlySpan<T> span) =>
            MemoryMarshal.CreateSpan(ref MemoryMarshal.GetReference(span), span.Length);
    }
}
