using System;
using System.Globalization;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>A measurement and its status. One that is not valid reads as null or NaN, never as 0.</summary>
    public readonly struct Value : IFormattable
    {
        // Offset so that default(Value) is not collected, and not a valid 0.
        private readonly Status offsetStatus;

        public Value(ulong bits, Storage storage, Status status)
        {
            Bits = bits;
            Storage = storage;
            offsetStatus = status ^ Status.NotCollected;
        }

        /// <summary>As the library stores it. With the status partial it may be a lower bound.</summary>
        public ulong Bits { get; }

        public Storage Storage { get; }

        public Status Status => offsetStatus ^ Status.NotCollected;

        public bool IsValid => Status == Status.Valid;

        /// <summary>NaN unless it is valid.</summary>
        public double AsDouble => Api.gpum_value_to_double(Bits, Storage, Status);

        /// <summary>Exact. Null unless it is a valid integer that fits.</summary>
        public ulong? AsUInt64 => IsValidInteger && (Storage != Storage.I64 || (long)Bits >= 0) ? Bits : (ulong?)null;

        /// <summary>Exact. Null unless it is a valid integer that fits.</summary>
        public long? AsInt64 =>
            IsValidInteger && (Storage == Storage.I64 || (long)Bits >= 0) ? (long)Bits : (long?)null;

        private bool IsValidInteger => IsValid && Storage is not (Storage.F32 or Storage.F64);

        /// <summary>The number, or the name of the status.</summary>
        public override string ToString() => ToString(null, null);

        /// <summary>The format, such as "F1", is for the number. The default culture is the invariant one.</summary>
        public string ToString(string? format, IFormatProvider? formatProvider)
        {
            formatProvider ??= CultureInfo.InvariantCulture;
            return Storage switch
            {
                _ when !IsValid => Status.Name(),
                Storage.F32 => ((float)AsDouble).ToString(format, formatProvider),
                Storage.F64 => AsDouble.ToString(format, formatProvider),
                Storage.I64 => ((long)Bits).ToString(format, formatProvider),
                _ => Bits.ToString(format, formatProvider),
            };
        }
    }
}
