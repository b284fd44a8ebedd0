using System;
using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace GpuMetrics
{
    /// <summary>Keeps the UTF-8 of scopes' and events' names. Besides saving the encoding, that gives each name its own
    /// address, which the library's fastest look-up needs. It only grows, up to a bound, and reading takes no
    /// lock.</summary>
    internal static unsafe class NameCache
    {
        private const int MaxNames = 4096, MaxLength = 256, GuessBits = 13;
        private static readonly ConcurrentDictionary<string, Entry> Entries = new();

        // By the string's address, which saves hashing its text. Once the collector moves it, it is guessed wrong once.
        private static readonly Entry?[] Guesses = new Entry?[1 << GuessBits];
        private static int count;

        /// <summary>Null if it has no room for the text, which then needs an <see cref="Arena"/>.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static byte* Find(string text)
        {
            int slot;
            fixed (char* address = text) slot = (int)(((ulong)address * 0x9E3779B97F4A7C15) >> (64 - GuessBits));
            return Guesses[slot] is Entry guess && ReferenceEquals(guess.Text, text) ? guess.Bytes : LookUp(text, slot);
        }

        private static byte* LookUp(string text, int slot)
        {
            if (text is null) throw new ArgumentNullException(nameof(text));
            if (!Entries.TryGetValue(text, out Entry entry))
            {
                if (text.Length > MaxLength || count >= MaxNames) return null;
                lock (Entries) entry = Entries.GetOrAdd(text, added => new Entry(added));
            }
            entry.Text = text;
            Guesses[slot] = entry;
            return entry.Bytes;
        }

        private sealed class Entry
        {
            public readonly byte* Bytes;

            // Any string that has these bytes.
            public string Text;

            public Entry(string text)
            {
                Utf8.RequireNoNul(text);
                Bytes = (byte*)Marshal.StringToCoTaskMemUTF8(text);
                Text = text;
                count++;
            }
        }
    }
}
