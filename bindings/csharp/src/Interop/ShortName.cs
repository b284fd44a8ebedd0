using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace GpuMetrics
{
    /// <summary>Room on the stack for the usual name of a scope or a zone: short, and ASCII.</summary>
    [StructLayout(LayoutKind.Sequential, Size = Capacity)]
    internal unsafe struct ShortName
    {
        private const int Capacity = 48;

        /// <summary>False if the text needs an <see cref="Arena"/>.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static bool TryEncode(string text, ShortName* name)
        {
            if (text is null) throw new ArgumentNullException(nameof(text));
            if (text.Length >= Capacity) return false;
            for (int i = 0; i < text.Length; i++)
            {
                uint character = text[i];
                if (character - 1 >= 127) return false;
                ((byte*)name)[i] = (byte)character;
            }
            ((byte*)name)[text.Length] = 0;
            return true;
        }
    }
}
