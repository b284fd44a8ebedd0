using System.Runtime.CompilerServices;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>An interned name, good in every timeline until the process ends. Keep it in a static field: a string
    /// converts to one, but is looked up each time.</summary>
    public readonly unsafe struct EventName
    {
        internal readonly uint Raw;

        public EventName(string text)
        {
            byte* cached = NameCache.Find(text);
            Raw = cached != null ? Api.gpum_event_name_intern(cached) : InternUncached(text);
        }

        public static implicit operator EventName(string text) => new(text);

        private static uint InternUncached(string text)
        {
            using var arena = new Arena();
            return Api.gpum_event_name_intern(arena.Text(text));
        }
    }

    /// <summary>A stretch of one thread's time. It is a ref struct so that it cannot cross an await, after which the
    /// thread may differ: see <see cref="Events.BeginSpan"/>.</summary>
    public ref struct Zone
    {
        private gpum_zone raw;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public Zone(EventName name) => raw = Api.gpum_zone_begin(name.Raw);

        /// <summary>Ends this zone and begins the next, with one read of the clock.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public void Next(EventName name) => raw = Api.gpum_zone_next(raw, name.Raw);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public void Dispose()
        {
            if (raw.id != 0) Api.gpum_zone_end(raw);
            raw = default;
        }
    }
}
