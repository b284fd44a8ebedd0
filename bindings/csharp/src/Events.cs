using System;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Records events on any thread. They do nothing while there is no timeline.</summary>
    public static unsafe class Events
    {
        public static void Mark(EventName name) => Api.gpum_mark(name.Raw);

        public static void Value(EventName name, long value) => Api.gpum_value_i64(name.Raw, value);

        public static void Value(EventName name, double value) => Api.gpum_value_f64(name.Raw, value);

        /// <summary>Begins a zone that may end on another thread. The id tells it from others of its name.</summary>
        public static EventSpan BeginSpan(EventName name, ulong contextId) =>
            Record(EventKind.SpanBegin, name, contextId) ? new EventSpan(name, contextId) : default;

        /// <summary>Copies bytes in a format of yours. They start `spanNs` before the time. False if they were not
        /// recorded.</summary>
        public static bool Buffer(EventName name, ReadOnlySpan<byte> data, uint version = 0, ulong spanNs = 0,
            ulong contextId = 0, long? timeNs = null)
        {
            fixed (byte* first = data.Indexable())
            {
                var desc = new gpum_event_desc
                {
                    data = first,
                    size = (uint)data.Length,
                    version = version,
                    span_ns = spanNs,
                };
                return Record(desc, EventKind.Buffer, name, contextId, timeNs);
            }
        }

        /// <summary>Records an event with a context id or a time of yours. False if it was not recorded, in which case
        /// leave out its end.</summary>
        public static bool Record(EventKind kind, EventName name, ulong contextId = 0, long? timeNs = null,
            ulong valueBits = 0) =>
            Record(new gpum_event_desc { value = valueBits }, kind, name, contextId, timeNs);

        public static void SetThreadName(string name)
        {
            using var arena = new Arena();
            Api.gpum_thread_set_name(arena.Text(name)).OrThrow();
        }

        /// <summary>Gives the calling thread's later events a context id, such as the number of a job. 0 is
        /// none.</summary>
        public static void SetThreadContext(ulong contextId) => Api.gpum_thread_set_context(contextId);

        private static bool Record(gpum_event_desc desc, EventKind kind, EventName name, ulong contextId, long? timeNs)
        {
            (desc.struct_size, desc.kind, desc.name, desc.context_id) =
                (gpum_event_desc.Size, kind, name.Raw, contextId);
            if (timeNs is long time) (desc.flags, desc.time_ns) = (Api.GPUM_EVENT_HAS_TIME, time);
            return Api.gpum_event_record(&desc).OrThrow() == Result.Success;
        }
    }

    /// <summary>A zone that can be disposed on any thread, so it suits async methods.</summary>
    public readonly struct EventSpan : IDisposable
    {
        private readonly EventName name;
        private readonly ulong contextId;

        internal EventSpan(EventName name, ulong contextId) => (this.name, this.contextId) = (name, contextId);

        public void Dispose()
        {
            if (name.Raw != 0) Events.Record(EventKind.SpanEnd, name, contextId);
        }
    }
}
