using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>A session, a sampler or the timeline: what a reader or a capture takes batches from.</summary>
    public abstract unsafe class Producer : Handle
    {
        private protected Producer(ulong id, object keptAlive) : base(id, keptAlive) { }

        /// <summary>Reads what finishes from now on. Past `maxRows` unread rows or events, the oldest are
        /// dropped.</summary>
        public Reader CreateReader(int maxRows = 0)
        {
            gpum_reader_desc desc = gpum_reader_desc.Empty;
            desc.max_rows = Unsigned.Of(maxRows, nameof(maxRows));
            gpum_reader reader;
            Check(CreateReader(&desc, &reader));
            return new Reader(reader.id, this);
        }

        internal abstract Result AddTo(gpum_capture capture);

        private protected abstract Result CreateReader(gpum_reader_desc* desc, gpum_reader* reader);
    }
}
