using System;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>A copy of one event, which outlives its batch.</summary>
    public readonly struct TimelineEvent
    {
        internal unsafe TimelineEvent(in gpum_event raw, string name, Track track)
        {
            (Kind, Name, Track) = ((EventKind)raw.kind, name, track);
            (TimeNs, StartNs, ContextId, Version) =
                (raw.time_ns, Optional.Time(raw.start_ns), raw.context_id, raw.version);
            Cpu = raw.cpu == Api.GPUM_NO_CPU ? null : (int?)raw.cpu;
            Data = Kind == EventKind.Buffer ? new ReadOnlySpan<byte>(raw.data, (int)raw.value).ToArray() : default;
            Value = Kind switch
            {
                EventKind.I64 => new Value(raw.value, Storage.I64, Status.Valid),
                EventKind.F64 => new Value(raw.value, Storage.F64, Status.Valid),
                _ => new Value(raw.value, Storage.U64,
                    raw.value == Api.GPUM_NO_VALUE ? Status.NotCollected : Status.Valid),
            };
        }

        public EventKind Kind { get; }

        public string Name { get; }

        public Track Track { get; }

        /// <summary>Of an activity or a buffer: its end.</summary>
        public long TimeNs { get; }

        /// <summary>Of an end whose begin was read, an activity or a buffer.</summary>
        public long? StartNs { get; }

        public ulong ContextId { get; }

        /// <summary>A value, or the size of a buffer, copy or memset.</summary>
        public Value Value { get; }

        /// <summary>A buffer's.</summary>
        public ReadOnlyMemory<byte> Data { get; }

        /// <summary>A buffer's.</summary>
        public uint Version { get; }

        /// <summary>The processor that recorded it.</summary>
        public int? Cpu { get; }
    }
}
